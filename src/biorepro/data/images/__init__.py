"""Read photographs of blood smears."""
