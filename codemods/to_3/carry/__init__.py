"""Copying in the 2.x modules that a project cannot do without."""
