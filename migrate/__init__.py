"""The engine of mmdet-migrate. Its public API is `migrate.api`; all else is internal."""
