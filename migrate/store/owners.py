"""Writing without changing whose files they are, as root in a container or on a shared disk."""

import os
from contextlib import suppress
from pathlib import Path


def give_owner(path: Path, like: Path) -> bool:
    """Give `path` the user and group of `like`; say whether that was allowed."""
    wanted, found = like.stat(), path.stat()
    if (found.st_uid, found.st_gid) != (wanted.st_uid, wanted.st_gid):
        try:
            os.chown(path, wanted.st_uid, wanted.st_gid)
        except OSError:
            return False
        path.chmod(found.st_mode)  # a change of owner clears the set-ID bits
    return True


def hand_over(new: Path, folder: Path) -> None:
    """What root creates in a user's folder is theirs, so that they can edit and undo it."""
    if os.geteuid() == 0 and not new.is_symlink():
        give_owner(new, folder)


def move_over(saved: Path, target: Path) -> None:
    """Rename `saved` to `target`. Only writing in place keeps a colleague's file theirs."""
    is_protected = not os.access(target.parent, os.W_OK)  # the rename then says so
    if not target.exists() or give_owner(saved, target) or is_protected:
        saved.replace(target)
        return
    before = target.read_bytes()
    try:
        _overwrite(target, saved.read_bytes())
    except BaseException:
        with suppress(OSError):
            _overwrite(target, before)
        raise
    saved.unlink()


def _overwrite(path: Path, data: bytes) -> None:
    """Truncating last keeps the disk space that the old content would need again."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
