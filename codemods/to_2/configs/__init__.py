"""Config keys that changed before mmdet 2.28."""
