"""`migrate extract`: a fork's own work as a plugin for stock mmdet 3."""
