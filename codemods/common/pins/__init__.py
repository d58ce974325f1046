"""Rewriting the versions that a project asks for, wherever it writes them."""
