"""Creating the Python environment that a project runs in."""
