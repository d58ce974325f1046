"""Rewriting heads, detectors, assigners and samplers for the interfaces of mmdet 3."""
