"""Hash upstream's definitions, so that a scan can tell them from a project's own.

    python scripts/fingerprints.py CLONE@COMMIT... > codemods/mmdet/fingerprints.json

Wheels come through pip. mmdet has none before 2.3, and forks are cut between releases, so the
history of mmdetection is read too: each CLONE is a git clone that holds it up to COMMIT.
The shipped table took it from two forks, up to the last commit of upstream in each:
WXinlong/SOLO at 695fcdd, and SwinTransformer/Swin-Transformer-Object-Detection at ca959376.
"""

import ast
import json
import re
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.version import Version

from codemods.mmdet.fingerprints import name_hash
from codemods.mmdet.mmdet_names import releases
from migrate.scan.origin import definitions, fingerprint

Source = tuple[Version, str, Iterable[bytes]]
PATCHED = ("2.15.0", "2.18.0", "2.19.0", "2.24.0", "2.25.0", "2.25.1", "2.25.2", "2.28.0", "2.28.1")
MMROTATE = ("0.1.0", "0.1.1", "0.2.0", "0.3.0", "0.3.1", "0.3.2", "0.3.3", "0.3.4")


def wheel(requirement: str) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
        subprocess.run([*download, "-qqq", "--dest", folder, requirement], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as archive:
            yield from (archive.read(name) for name in archive.namelist() if name.endswith(".py"))


def history(clone: str, commit: str) -> Iterator[Source]:
    """Every version of every Python file, under the release that its commit stated."""

    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", clone, *arguments])

    blobs: dict[Version, list[str]] = {}
    release = Version("0.5")
    log = git("log", "--reverse", "--raw", "--no-abbrev", "-m", "--format=", commit).decode()
    for blob, path in re.findall(r"(?m)^:\d+ \d+ \w+ (\w+) [AMR]\d*\t(?:.*\t)?(.*)$", log):
        if path in ("setup.py", "mmdet/VERSION", "mmdet/version.py"):
            pattern = rb"(?m)^MAJOR = (\d)\nMINOR = (\d+)|^(?:__version__ = ')?(\d)\.(\d+)"
            if stated := re.search(pattern, git("cat-file", "blob", blob)):
                release = Version(b".".join(filter(None, stated.groups())).decode())
        if path.endswith(".py") and not path.startswith(("configs/", "tests/")):
            blobs.setdefault(release, []).append(blob)
    for release, found in blobs.items():
        yield release, "mmdetection history", [git("cat-file", "blob", one) for one in found]


def sources(histories: list[str]) -> Iterator[Source]:
    for one in histories:
        yield from history(*one.rsplit("@", 1))
    for version in {*releases().values(), *PATCHED}:
        yield Version(version), f"mmdet {version}", wheel(f"mmdet=={version}")
    for version in MMROTATE:
        # A fork of mmrotate does not say which mmdet it is from, so these count for all of 2.x.
        yield Version("2.0"), f"mmrotate {version}", wheel(f"mmrotate=={version}")


def main(histories: list[str]) -> None:
    warnings.simplefilter("ignore")
    rows, seen = [], set[str | bytes]()
    for release, source, texts in sorted(sources(histories), key=lambda one: one[:2]):
        code, names = set[str](), set[str]()
        for text in set(texts) - seen:
            seen.add(text)
            try:
                found = list(definitions(ast.parse(text)))
            except SyntaxError:
                continue  # some commits did not parse
            code |= {fingerprint(node) for _, node in found} - seen
            names |= {name_hash(name) for name, _ in found} - seen
        seen |= code | names
        hashes = {"code": " ".join(sorted(code)), "names": " ".join(sorted(names))}
        if code:
            rows.append(json.dumps({"source": source, "release": str(release), **hashes}))
    print("[" + ",\n".join(rows) + "]")


if __name__ == "__main__":
    main(sys.argv[1:])
