"""The commands that take a user's data, or give its results."""
