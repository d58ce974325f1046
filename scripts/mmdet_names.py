"""Rebuild the table of what became of mmdet 2.x's names in 3.3, from the real packages.

    python scripts/mmdet_names.py V3_SITE_PACKAGES OLD...

Each OLD is a folder with one unpacked 2.x wheel; give the last patch of every minor release.
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from codemods.mmdet.mmdet_names import TABLE
from codemods.mmdet.release import Release, registrations
from codemods.mmdet.upstream import from_folder
from migrate.api import dotted

Members = dict[str, list[str] | None]
# These kept their name and arguments, and take or give something else.
NOT_THE_SAME = {"encode_mask_results", "inference_detector", "async_inference_detector", "Compose"}
NEVER_CALLED = {"grid_anchors", "single_level_grid_anchors"}
# From BaseModule or the fp16 decorators; the codemods for those look after them.
INHERITED = {"__repr__", "_dump_init_info", "is_init", "init_weights", "fp16_enabled"}


def definitions(release: Release) -> Iterator[tuple[str, str, ast.stmt]]:
    for module in release.paths:
        if module.startswith("mmdet.") and not module.startswith("mmdet.configs"):
            for node in release.file(module).tree.body:
                if isinstance(node, ast.ClassDef | ast.FunctionDef):
                    yield module, node.name, node
                elif isinstance(node, ast.Assign) and (dotted(node.targets[0]) or "").isupper():
                    yield module, dotted(node.targets[0]) or "", node


def parameters(node: ast.FunctionDef) -> list[str]:
    return [argument.arg for argument in node.args.args]


def lineage(release: Release, module: str, node: ast.ClassDef) -> Iterator[ast.ClassDef]:
    yield node
    for base in filter(None, map(dotted, node.bases)):
        first, dot, rest = base.partition(".")
        start = release.file(module).bindings().get(first)
        home, _, name = (release.import_chain(f"{start}{dot}{rest}") or [""])[-1].rpartition(".")
        for parent in release.file(home).tree.body if home in release.paths else ():
            if isinstance(parent, ast.ClassDef) and parent.name == name and parent is not node:
                yield from lineage(release, home, parent)


def members(release: Release, module: str, node: ast.ClassDef) -> Members:
    """Methods with their parameters, and attributes."""
    found: Members = {}
    for ancestor in lineage(release, module, node):
        for one in ancestor.body:
            if isinstance(one, ast.FunctionDef):
                found.setdefault(one.name, parameters(one))
            elif isinstance(one, ast.Assign):
                found.setdefault(dotted(one.targets[0]) or "", None)
        for use in ast.walk(ancestor):
            stored = isinstance(use, ast.Attribute) and isinstance(use.ctx, ast.Store)
            if stored and dotted(use.value) == "self":
                found.setdefault(use.attr, None)
    return found


def agree(name: str, old: list[str] | None, new: list[str] | None) -> bool:
    if old is None or new is None:
        return True
    if name in ("forward", "forward_single", "extract_feat"):
        return len(old) == len(new)
    # Adding an argument before `init_cfg` was usual within 2.x too.
    old = [one for one in old if one != "init_cfg"]
    return old == new[: len(old)] if name == "__init__" else old == new


def exporters(release: Release, module: str, name: str) -> list[str]:
    parts = module.split(".")
    packages = [".".join(parts[:length]) for length in range(len(parts), 1, -1)]
    return [p for p in packages if release.import_chain(f"{p}.{name}")[-1:] == [f"{module}.{name}"]]


def successor(
    module: str, node: ast.stmt, candidates: list[tuple[str, ast.stmt]]
) -> tuple[str, ast.stmt] | None:
    candidates = [one for one in candidates if type(one[1]) is type(node)]
    if isinstance(node, ast.FunctionDef):
        old = parameters(node)
        candidates = [one for one in candidates if parameters(one[1])[: len(old)] == old]
    for parts in (9, 2, 1):
        for candidate in candidates:
            if candidate[0].split(".")[-parts:] == module.split(".")[-parts:]:
                return candidate
    return candidates[0] if len(candidates) == 1 else None


def main(site_packages: Path, folders: list[Path]) -> None:
    paths = [
        p for top in ("mmdet", "mmengine", "mmcv") for p in site_packages.glob(f"{top}/**/*.py")
    ]
    new = Release("3", {p.relative_to(site_packages).as_posix(): p.read_text() for p in paths})
    by_name: dict[str, list[tuple[str, ast.stmt]]] = {}
    for module, name, node in definitions(new):
        by_name.setdefault(name, []).append((module, node))

    releases = {int(r.version.split(".")[1]): r for r in map(from_folder, folders)}
    entries: dict[str, dict[str, Any]] = {}
    known: dict[str, Members] = {}
    last: dict[str, tuple[Release, ast.stmt]] = {}
    for minor, release in sorted(releases.items()):
        for module, name, node in definitions(release):
            key = f"{module}.{name}"
            entries.setdefault(key, {"since": minor})["until"] = minor
            last[key] = release, node
            if isinstance(node, ast.ClassDef):
                known.setdefault(key, {}).update(members(release, module, node))

    for key, entry in entries.items():
        (module, _, name), (release, node) = key.rpartition("."), last[key]
        if isinstance(node, ast.ClassDef) and any(registrations(node)):
            entry["registered"] = True
        found = successor(module, node, by_name.get(name, []))
        if not found or name in NOT_THE_SAME:
            continue
        home, twin = found
        if isinstance(node, ast.ClassDef) and isinstance(twin, ast.ClassDef):
            old, now = known[key], members(new, home, twin)
            gone = old.keys() - (now.keys() - NEVER_CALLED) - INHERITED
            kept = old.keys() - gone - INHERITED
            entry["gone"] = " ".join(sorted(gone))
            entry["reshaped"] = " ".join(sorted(m for m in kept if not agree(m, old[m], now[m])))
            entry["added"] = " ".join(
                sorted(m for m in now if now[m] and m not in {*old, *INHERITED})
            )
            parents = [
                [c.name for c in lineage(*one)][1:2]
                for one in ((release, module, node), (new, home, twin))
            ]
            if module.startswith("mmdet.models.detectors") and parents[0] not in ([], parents[1]):
                entry["restructured"] = True
        places = exporters(new, home, name)
        entry["new"] = f"{places[min(1, len(places) - 1)]}.{name}"
        entry["still"] = " ".join(p for p in exporters(release, module, name) if p in places)

    taken = {
        name
        for module in new.paths
        if "register_module" in new.sources[new.paths[module]]
        for node in new.file(module).nodes(ast.ClassDef)
        for _, name in registrations(node)
    }
    rows = (
        f"{json.dumps(key)}: {json.dumps({k: v for k, v in entry.items() if v})}"
        for key, entry in sorted(entries.items())
    )
    head = {"version": 1, "releases": [r.version for _, r in sorted(releases.items())]}
    head["taken"] = " ".join(sorted(taken))
    TABLE.write_text(f'{json.dumps(head)[:-1]}, "names": {{\n' + ",\n".join(rows) + "\n}}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(folder) for folder in sys.argv[2:]])
