"""Everything that is written into a project: the changes, their undo data and the state."""
