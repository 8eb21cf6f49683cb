"""The Word manuscript: its content is saved with each report, and typeset on request."""
