"""Hashes of upstream's definitions. scripts/fingerprints.py makes the table."""

import hashlib
import json
from functools import cache
from pathlib import Path

from packaging.version import Version

from migrate.api import Origin, Project

TABLE = Path(__file__).with_name("fingerprints.json")
#: Forks are cut between releases, so a name from the next one may be upstream's too.
_RELEASES_AHEAD = 1


def name_hash(name: str) -> str:
    return hashlib.blake2b(name.encode(), digest_size=5).hexdigest()


def definition_origin(project: Project, name: str, fingerprint: str) -> Origin:
    code, first_seen = _table()
    if fingerprint in code:
        return Origin.STOCK
    since, release = first_seen.get(name_hash(name)), project.origin
    # The first release of a series also stands for one that is not known.
    ahead = release.minor + _RELEASES_AHEAD if release.minor else 999
    had_it = since and since.release[:2] <= (max(release.major, 1), ahead)
    return Origin.EDITED if had_it else Origin.OWN


@cache
def _table() -> tuple[frozenset[str], dict[str, Version]]:
    """Each row has what its source was the first to have, and the mmdet release of that time."""
    rows = json.loads(TABLE.read_text(encoding="utf-8"))
    code = frozenset(one for row in rows for one in row["code"].split())
    releases = [(Version(row["release"]), row["names"].split()) for row in rows]
    return code, {name: release for release, names in releases for name in names}
