"""Run a migrated project, and the project as it was, in the user's interpreters and compare."""
