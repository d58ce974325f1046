"""Datasets, pipelines, loaders and evaluators."""
