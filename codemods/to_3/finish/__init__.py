"""What is done once all of the project is converted."""
