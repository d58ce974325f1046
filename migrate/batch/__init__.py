"""Migrating many projects, each in a process of its own."""
