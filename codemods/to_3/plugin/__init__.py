"""A plugin's classes, rewritten for stock mmdet 3.3."""
