"""Training, test and inference scripts, launchers and notebooks."""
