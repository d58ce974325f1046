"""Scripts, launchers and notebooks on top of an installed mmdet."""
