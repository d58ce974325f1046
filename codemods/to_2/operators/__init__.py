"""A fork's compiled operators, and the build that made them."""
