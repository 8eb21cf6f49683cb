"""The commands that keep up a workspace, and run what is in it."""
