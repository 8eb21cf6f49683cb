"""Keep a workspace in order: its copied files, its list of studies, its outputs and git."""
