"""`migrate undo`."""

from pathlib import Path

import click


@click.command()
@click.argument("path", type=click.Path(path_type=Path), default=".")
def undo(path: Path) -> None:
    """Restore what the last upgrade of PATH changed.

    Needs no git. Refuses if one of those files was edited since. Repeat it to go further back.
    """
    from migrate.scan.root import locate
    from migrate.store.undo import undo_last

    root, _ = locate(path)
    click.echo(f"Restored {len(undo_last(root).entries)} files.")
