"""Converting a checkpoint for a migrated config."""
