- id: mmdet-migrate
  name: mmdet-migrate
  description: Fail when old mmdet or mmcv APIs come back.
  entry: migrate upgrade . --dry-run
  language: python
  # Configs inherit and classes span files, so the whole project is checked.
  pass_filenames: false
  files: '\.(py|ipynb|sh|txt|toml|cfg|ya?ml)$|Dockerfile'
