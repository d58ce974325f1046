"""What is known of mmdet itself: how to recognise a project, the stacks, what moved where."""
