"""Runs in the user's interpreter (Python 3.8 or later), and so imports nothing from `migrate`."""
