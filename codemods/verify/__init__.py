"""What `migrate verify` runs and compares: the engine reaches `run.verify` by an entry point."""
