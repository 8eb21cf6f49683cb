"""Tables: from a file in any layout to a row for each sample."""
