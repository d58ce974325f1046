"""mmdet release numbers, and the hops between them."""

from packaging.version import Version

from migrate.errors import UsageError

HOPS = (2, 3)
STACKS = ("official", "onedl", "portable")


def parse_version(text: str) -> Version:
    """Read `1.0rc0`, `2.28.2` or `2.x`, which sorts after every release of its series."""
    try:
        return Version(text.replace(".x", ".999"))
    except ValueError:
        raise UsageError(f"'{text}' is not a version; write it like 1.1 or 2.20.0") from None


def series(version: Version) -> int:
    """1, 2 or 3. Releases before 1.0 are migrated as 1.x."""
    return max(version.major, 1)
