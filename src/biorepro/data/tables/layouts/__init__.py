"""Each way in which a `Page` may be laid out, turned into a `Grid`."""
