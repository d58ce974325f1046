"""A config's model."""
