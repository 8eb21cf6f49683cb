"""The stages that DVC calls."""
