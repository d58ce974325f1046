"""What codemods of both hops share."""
