"""Learning what a project is, without running it."""
