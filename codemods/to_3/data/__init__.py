"""A config's datasets, pipelines and metrics."""
