"""Find and measure white cells."""
