"""What `--stack portable` asks of a project."""
