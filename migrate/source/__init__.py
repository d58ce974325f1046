"""Locating and editing source text, so that untouched bytes stay untouched."""
