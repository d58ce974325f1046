import ast
import posixpath
from collections.abc import Mapping

from codemods.mmdet import upstream
from codemods.mmdet.imports import LEGACY
from codemods.shared.custom_imports import import_in_config
from codemods.shared.layout import import_root
from codemods.to_3.carry.carried_parts import carried_parts, model_types
from codemods.to_3.carry.choice import choose_release
from codemods.to_3.carry.copies import Copies, type_names
from codemods.to_3.carry.definitions import Definition, Definitions
from codemods.to_3.carry.lost_parts import Need, lost_definitions, needs
from codemods.to_3.plugin_code import PLUGIN
from migrate.api import (
    Codemod,
    Config,
    ConfigCodemod,
    Context,
    Example,
    PythonFile,
    Safety,
    run_codemods,
    typed_dicts,
)

_PREFIX = "Legacy"
_HEAD = """
    from mmdet.models import HEADS, {0}


    @HEADS.register_module()
    class ThinHead({0}):
        pass
    """


class _Copying:
    def __init__(self, scan: Context, definitions: Definitions, users: Mapping[str, Need]) -> None:
        self.users, self.root = users, scan.fact(import_root)
        self.wanted = {path: lost_definitions(definitions, need) for path, need in users.items()}
        wanted = (one for found in self.wanted.values() for one in found)
        self.copies = Copies(definitions, wanted, LEGACY, _PREFIX)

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
        for path in self.users:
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
        renamed = self.new_types(file.path)
        for text in (one for one in type_names(file) if one.value in renamed):
            file.replace(text, file.style.adapt(repr(renamed[str(text.value)])))


class _LegacyTypes(ConfigCodemod):
    id = "legacy-parts"
    version = "2.x"

    def __init__(self, copying: _Copying) -> None:
        self.copying = copying

    def rewrite(self, config: Config, context: Context) -> None:
        used = model_types(config)
        for path, need in self.copying.users.items():
            if used & need.types and (renamed := self.copying.new_types(path)):
                for part in typed_dicts([config.get("model"), config.get("train_cfg")]):
                    part["type"] = renamed.get(part["type"], part["type"])
                import_in_config(config, LEGACY)


class LegacyParts(Codemod):
    """With `--native`, copy the few stock parts that a head needs and 3.3 has dropped or rebuilt.

    A head that extends 2.x's DETRHead, say, cannot stand on 3.3's, which has lost the transformer.
    Those definitions alone go to `mmdet_legacy/`, named `LegacyX`, and are rewritten for 3.3 with
    the project's own. Parameters keep their names. If the head cannot be native even then, nothing
    is copied, and it is carried.
    """

    id = "legacy-parts"
    version = "2.x"
    shapes = PLUGIN
    rescans = True
    examples = (
        Example(_HEAD.format("RetinaHead"), path="heads.py", origin="2.28", native=True),
        Example(_HEAD.format("DETRHead"), path="heads.py", origin="2.28"),
    )

    def run(self, context: Context) -> None:
        if not (copying := context.scan.fact(_copying)):
            return
        for path, found in copying.wanted.items():
            names = ", ".join(sorted(one.name for one in found))
            message = f"it now uses copies in {LEGACY}/ of what 3.3 has dropped or rebuilt: {names}"
            context.report(Safety.SAFE, path, 1, message)
        copying.write(context)


def with_legacy_parts(scan: Context) -> Context:
    """The project as it is scanned after `legacy-parts`."""
    copying = scan.fact(_copying)
    return _after(scan, copying) if copying else scan


def _copying(scan: Context) -> _Copying | None:
    """For the files that end up native with the copies."""
    is_done = scan.matching(f"{LEGACY}/__init__.py", f"*/{LEGACY}/__init__.py")
    if not scan.native or scan.project.origin.major != 2 or is_done:
        return None
    if not (users := needs(scan)):
        return None
    version = scan.fact(choose_release).version
    definitions = Definitions(upstream.obtain(scan, version, "3.3 lacks parts that a head needs"))
    while users:
        copying = _Copying(scan, definitions, users)
        parts = carried_parts(_after(scan, copying))
        native = {
            path: users[path]
            for path, found in copying.wanted.items()
            if found and parts.files.isdisjoint([path, *map(copying.path_of, found)])
        }
        if native == users and not parts.needs_everything:
            return copying
        users = {} if parts.needs_everything else native
    return None


def _after(scan: Context, copying: _Copying) -> Context:
    workspace, options = scan.workspace.snapshot(), (scan.stack, scan.upstream, scan.native)
    copying.write(Context(scan.project, workspace, scan.target, *options))
    return Context(scan.project, workspace, scan.target, *options).scan
