"""What changed between mmdet releases, as codemods."""
