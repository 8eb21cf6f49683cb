"""The methods of the ovarian and breast papers."""
