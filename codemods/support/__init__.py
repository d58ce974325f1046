"""Stand-ins for what the old mmcv and mmdet provided. Added by mmdet-migrate; yours to edit."""
