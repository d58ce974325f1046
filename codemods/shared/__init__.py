"""What codemods of several phases share."""
