"""What a study asks of its leading method, beyond its row in the table."""
