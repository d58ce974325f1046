"""How a fork differs from its release, and what becomes of each difference."""

import ast
from collections.abc import Iterator, Mapping

from codemods.extract.definitions import ForkDefinitions
from codemods.to_3.carry.definitions import Definition
from migrate.api import Context, Origin, Safety
from migrate.extraction import Difference
from migrate.plan import Finding

#: Stock mmdet 3 does the work of these, in every run.
_ALWAYS_RUN = (
    "mmdet.apis.train",
    "mmdet.apis.test",
    "mmdet.datasets.builder",
    "mmdet.models.builder",
)


def differences(
    scan: Context,
    definitions: ForkDefinitions,
    taken: Mapping[Definition, str],
    causes: Mapping[Definition, Definition],
) -> Iterator[Difference]:
    """`taken` says where in the plugin a definition is. The fork is read as it was found."""
    folder = f"{scan.project.package_path}/"
    for file in (one for one in scan.python_files() if one.path.startswith(folder)):
        for node in (
            one for one in file.tree.body if isinstance(one, ast.ClassDef | ast.FunctionDef)
        ):
            origin = scan.origin(file.path, node.name)
            module = f"mmdet/{file.path.removeprefix(folder)}".removesuffix(".py").replace("/", ".")
            one = definitions.all.get(f"{module.removesuffix('.__init__')}.{node.name}")
            place = taken.get(one) if one else None
            if origin is Origin.OWN:
                yield Difference("new", node.name, file.path, node.lineno, "", place)
            elif origin is Origin.EDITED:
                yield Difference(
                    "edited", node.name, file.path, node.lineno, _how(scan, file.path, node), place
                )
            elif one in causes and place:
                assert one
                why = f"it leads to the changed {causes[one].name}"
                if release := definitions.changed_in(one):
                    why = f"mmdet {release} changed what it computes"
                yield Difference("copied", node.name, file.path, node.lineno, why, place)


def _how(scan: Context, path: str, node: ast.ClassDef | ast.FunctionDef) -> str:
    if isinstance(node, ast.FunctionDef):
        return "its code"
    methods = [one.name for one in node.body if isinstance(one, ast.FunctionDef)]
    origins = {name: scan.origin(path, f"{node.name}.{name}") for name in methods}
    told = [
        f"{verb} {', '.join(names)}"
        for verb, origin in (("changes", Origin.EDITED), ("adds", Origin.OWN))
        if (names := [name for name, one in origins.items() if one is origin])
    ]
    return "; ".join(told) or "its parents, its attributes, or which methods it has"


def lost_edits(scan: Context, found: list[Difference], config: str) -> Iterator[Finding]:
    """Edits that every run of the fork went through, although no config names them."""
    for one in found:
        module = "mmdet" + one.path.removeprefix(scan.project.package_path or "").replace("/", ".")
        is_run = module.removesuffix(".py") in _ALWAYS_RUN or ".samplers." in module
        if one.kind == "edited" and not one.place and is_run and "core" not in module.split("."):
            where = f"{one.path}:{one.line}"
            message = f"the fork edits {one.name} ({where}), and stock mmdet 3 does that work now"
            fix = "read that edit; stock scripts and hooks run in its place"
            yield Finding("extract", Safety.REVIEW, config, 1, message, fix)
