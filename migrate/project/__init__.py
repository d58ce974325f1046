"""Finding a project's files, and learning what it is."""
