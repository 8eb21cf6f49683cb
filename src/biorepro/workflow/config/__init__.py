"""From study files and Hydra overrides to checked settings."""
