"""The `biorepro` command, with a module for each subcommand."""
