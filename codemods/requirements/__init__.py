"""Pins, install commands and version guards."""
