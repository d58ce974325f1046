"""Which lost stock parts are copied into a plugin, found by trying it out."""

import ast
import posixpath
from collections.abc import Mapping
from itertools import chain

from codemods.mmdet import upstream
from codemods.mmdet.imports import LEGACY
from codemods.shared.custom_imports import import_in_config
from codemods.shared.layout import import_root
from codemods.to_3.carry.carried_parts import CarriedParts, carried_parts, model_types
from codemods.to_3.carry.choice import choose_release
from codemods.to_3.carry.copies import Copies, rename_types
from codemods.to_3.carry.definitions import Definition, Definitions
from codemods.to_3.carry.lost_parts import lost_definitions, needs
from migrate.api import (
    Config,
    ConfigCodemod,
    Context,
    PythonFile,
    run_codemods,
    typed_dicts,
)

_PREFIX = "Legacy"


class Copying:
    def __init__(
        self, scan: Context, definitions: Definitions, wanted: Mapping[str, list[Definition]]
    ) -> None:
        """`wanted` is by the file that uses them."""
        self.wanted, self.needs, self.root = wanted, scan.fact(needs), scan.fact(import_root)
        self.copies = Copies(definitions, chain(*wanted.values()), LEGACY, _PREFIX)

    def path_of(self, one: Definition) -> str:
        return posixpath.join(self.root, LEGACY, f"{self.copies.modules[one.file.name]}.py")

    def new_types(self, user: str) -> dict[str, str]:
        names = (name for one in self.wanted[user] for name in one.types)
        return {name: self.copies.new_names[name] for name in names}

    def write(self, context: Context) -> None:
        release = self.copies.definitions.release
        credit = f"# From mmdet {release.version}, under the Apache License 2.0, and modified.\n"
        for path, text in self.copies.sources().items():
            context.write(posixpath.join(self.root, path), credit + text)
        if licence := release.sources.get(upstream.LICENSE):
            context.write(posixpath.join(self.root, LEGACY, upstream.LICENSE), licence)
        for path in self.wanted:
            context.edit(path, self._repoint)
        run_codemods([_LegacyTypes(self)], context)

    def _repoint(self, file: PythonFile) -> None:
        resolve, wanted = self.copies.definitions.resolve, self.wanted[file.path]
        for node in [*file.nodes(ast.Name), *file.nodes(ast.Attribute)]:
            if (found := resolve(file.qualified(node) or "")) and found in wanted:
                name = self.copies.name_of(found)
                file.require_as(self.copies.qualified(found), name)
                file.replace(node, name)
        for alias, name in file.imported():
            if resolve(name) in wanted:
                file.drop_import(alias)
        rename_types(file, self.new_types(file.path))


class _LegacyTypes(ConfigCodemod):
    id = "legacy-parts"
    version = "2.x"

    def __init__(self, copying: Copying) -> None:
        self.copying = copying

    def rewrite(self, config: Config, context: Context) -> None:
        used = model_types(config)
        for path in self.copying.wanted:
            if used & self.copying.needs[path].types and (renamed := self.copying.new_types(path)):
                for part in typed_dicts([config.get("model"), config.get("train_cfg")]):
                    part["type"] = renamed.get(part["type"], part["type"])
                import_in_config(config, LEGACY)


def with_legacy_parts(scan: Context) -> Context:
    """The project as it is scanned after `legacy-parts`."""
    copying, _ = scan.fact(choose_copies)
    return _after(scan, copying) if copying else scan


def existing_copies(context: Context) -> list[str]:
    return context.matching(f"{LEGACY}/__init__.py", f"*/{LEGACY}/__init__.py")


def choose_copies(scan: Context) -> tuple[Copying | None, dict[str, str]]:
    """For the files that end up native with the copies; and why others do not."""
    refused: dict[str, str] = {}
    if existing_copies(scan) or not (users := scan.fact(needs)):
        return None, refused
    version = scan.fact(choose_release).version
    definitions = Definitions(upstream.obtain(scan, version, "3.3 lacks parts that a head needs"))
    wanted = {path: lost_definitions(definitions, need) for path, need in users.items()}
    while wanted := {path: each for path, each in wanted.items() if each and path not in refused}:
        copying = Copying(scan, definitions, wanted)
        parts = carried_parts(_after(scan, copying))
        refused |= _carried_anyway(copying, parts)
        if refused.keys().isdisjoint(wanted):
            return copying, refused
    return None, refused


def _carried_anyway(copying: Copying, parts: CarriedParts) -> dict[str, str]:
    """Those with a reason of their own go first: they take the copies that they share along."""
    stopped, beside = {}, {}
    for path, found in copying.wanted.items():
        paths = {path, *map(copying.path_of, found)}
        if reasons := [one.text for one in parts.reasons if one.path in paths]:
            stopped[path] = reasons[0]
        elif parts.needs_everything or paths & parts.files:
            beside[path] = "what stands beside it is carried"
    return stopped or beside


def _after(scan: Context, copying: Copying) -> Context:
    workspace, options = scan.workspace.snapshot(), (scan.stack, scan.upstream, scan.native)
    copying.write(Context(scan.project, workspace, scan.target, *options))
    return Context(scan.project, workspace, scan.target, *options).scan
