"""Each file runs on its own in the user's interpreter (Python 3.8 or later)."""
