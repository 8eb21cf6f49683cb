"""Methods that label unlabeled rows and learn from them."""
