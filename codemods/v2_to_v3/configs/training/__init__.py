"""Optimizer, schedule, loop, hooks and environment. Forks use these too."""
