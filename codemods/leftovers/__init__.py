"""The last check: what the target will fail on or ignore. It knows nothing of the codemods."""
