"""Copying the mmdet 2.x modules that a project leans on into it."""
