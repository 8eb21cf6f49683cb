"""Tables of text, laid out once for the page, the README and the manuscript."""
