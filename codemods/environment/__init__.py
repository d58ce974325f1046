"""What `migrate env` installs for a project, and how it tries the result."""
