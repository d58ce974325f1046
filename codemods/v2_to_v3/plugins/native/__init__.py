"""Rewriting classes so that they run on stock mmdet 3."""
