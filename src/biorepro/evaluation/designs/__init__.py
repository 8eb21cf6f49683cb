"""Which samples are held out, and which belong together."""
