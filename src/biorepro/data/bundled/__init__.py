"""Download or simulate the bundled studies' files."""
