"""A config's loop, optimizer, schedule and hooks."""
