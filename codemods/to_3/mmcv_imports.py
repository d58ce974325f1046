"""Pointing the mmcv names that mmcv 2 dropped at their successors."""

import ast
from collections.abc import Mapping
from typing import ClassVar

from codemods.mmdet.mmcv_names import SUPPORTED, is_missing, is_removed_module, successor
from codemods.shared.renaming import unbound_names
from codemods.shared.support import add_support, use_support
from migrate.api import Context, PythonCodemod, PythonFile, Safety, last_name

# `import mmengine` offers everything in these.
TOP_LEVEL = tuple(f"mmengine.{name}" for name in ("config", "fileio", "logging", "utils"))


class MmcvImports(PythonCodemod):
    """What the codemods for forks and for plugins have in common."""

    triggers = ("mmcv",)
    supported: ClassVar[Mapping[str, str]] = SUPPORTED
    """Bare mmcv names that come from a support module, each with its `module.name` there."""

    def visit(self, file: PythonFile, context: Context) -> None:
        if file.name.split(".")[0] == "mmcv":  # see `vendored-mmcv`
            return
        self._attributes(file, context)
        for alias, qualified in file.imported():
            if qualified.split(".")[0] == "mmcv":
                self._import(file, context, alias, qualified)

    def target(self, file: PythonFile, context: Context, qualified: str) -> str | None:
        """Where to import a missing name from; `qualified` itself leaves it alone."""
        place = self.supported.get(qualified.rpartition(".")[2])
        if place is None:
            return successor(qualified)
        module, _, name = place.partition(".")
        bases = (base for one in file.nodes(ast.ClassDef) for base in one.bases)
        if name == "EpochBasedRunner" and qualified in map(file.qualified, bases):
            module = "runner_subclass"
        return f"{add_support(context, module)}.{name}"

    def _import(self, file: PythonFile, context: Context, alias: ast.alias, name: str) -> None:
        statement = file.statement(alias)
        if alias.name == "*":
            self._star(file, context, alias, name.removesuffix(".*"))
        elif is_removed_module(name):
            binds_mmcv = isinstance(statement, ast.Import) and not alias.asname
            if binds_mmcv and "mmcv" not in (other for _, other in file.imported()):
                file.replace(alias, "mmcv")
            else:
                file.drop_import(alias)
        elif not is_missing(name):
            return
        elif target := self.target(file, context, name):
            if target != name:
                file.move_import(alias, target)
        else:
            _report_removed(file, context, alias, name)
            if file.parent(statement) is file.tree:
                self._stand_in(file, context, alias, name)
            elif _stops_the_import(file, statement):
                _stand_in_place(file, alias, _removed(file, context, name))

    def _stand_in(self, file: PythonFile, context: Context, alias: ast.alias, name: str) -> None:
        local = alias.asname or alias.name
        uses = [node for node in file.references(name) if isinstance(node, ast.Name)]
        file.drop_import(alias)
        if uses or file.path.endswith("__init__.py"):
            code = f"{local} = {_removed(file, context, name)}\n"
            later = (one for one in file.tree.body if one.lineno > alias.lineno)
            user = next((s for s in later if not isinstance(s, ast.Import | ast.ImportFrom)), None)
            if user is None:
                file.splice(len(file.text), len(file.text), f"\n{code}")
            else:
                is_definition = isinstance(user, ast.FunctionDef | ast.ClassDef)
                file.insert_before(user, f"{code}\n\n" if is_definition else code)

    def _star(self, file: PythonFile, context: Context, alias: ast.alias, module: str) -> None:
        """Import by name what the file used to get from `module`."""
        for name in unbound_names(file):
            old = f"{module}.{name}"
            if is_missing(old) and (target := self.target(file, context, old)):
                file.require(target)
        if is_removed_module(module):
            file.drop_import(alias)
            message = f"{module} is gone; the names that this file uses are now imported one by one"
            context.report(Safety.REVIEW, file.path, alias, message, "check for undefined names")

    def _attributes(self, file: PythonFile, context: Context) -> None:
        roots = {
            alias.asname or alias.name.split(".")[0]
            for alias, name in file.imported()
            if name.split(".")[0] == "mmcv" and not is_missing(name)
        }
        for root in file.nodes(ast.Name):
            node: ast.expr = root
            while root.id in roots and isinstance(above := file.parent(node), ast.Attribute):
                node, name = above, file.qualified(above) or ""
                if is_missing(name):
                    self._attribute(file, context, above, name)
                    break
            else:
                if root.id in roots and is_removed_module(name := file.qualified(node) or ""):
                    _report_removed(file, context, node, name)

    def _attribute(self, file: PythonFile, context: Context, node: ast.Attribute, old: str) -> None:
        target = self.target(file, context, old)
        if target == old:
            return
        if not isinstance(node.ctx, ast.Load):
            message = f"{old} is replaced here, but nothing calls it any more"
            context.report(
                Safety.MANUAL, file.path, node, message, f"patch {target or 'the caller'}"
            )
        elif target is None:
            _report_removed(file, context, node, old)
            if file.enclosing(node, ast.FunctionDef) is None:
                file.replace(node, _removed(file, context, old))
        elif target.rpartition(".")[0] in TOP_LEVEL and last_name(node.value) == "mmcv":
            file.replace(node, f"{file.require('mmengine')}.{target.rpartition('.')[2]}")
        else:
            file.replace(node, file.require(target))


def _stops_the_import(file: PythonFile, statement: ast.stmt) -> bool:
    """Whether a failure of this nested import would keep its module from being imported."""
    guard = file.enclosing(statement, ast.Try)
    if file.enclosing(statement, ast.FunctionDef):
        return False
    if guard is None or statement not in guard.body:
        return True
    return any(file.nodes(ast.Raise, handler) for handler in guard.handlers)


def _stand_in_place(file: PythonFile, alias: ast.alias, value: str) -> None:
    statement, code = file.statement(alias), f"{alias.asname or alias.name} = {value}"
    guard = file.parent(statement)
    if len(getattr(statement, "names", ())) > 1:
        file.insert_before(statement, code)
        file.drop_import(alias)
    elif isinstance(guard, ast.Try) and guard.body == [statement] and not guard.orelse:
        file.replace(guard, code)
    else:
        file.replace(statement, code)


def _removed(file: PythonFile, context: Context, name: str) -> str:
    return file.style.adapt(f"{use_support(context, file, 'removed.removed')}('{name}')", "")


def _report_removed(file: PythonFile, context: Context, node: ast.AST, name: str) -> None:
    fix = "code that uses it fails when it runs; rewrite or delete that code if you need it"
    # Those are for NPUs and MLUs, and mmdet imports them only on such a machine.
    safety = Safety.REVIEW if name.startswith("mmcv.device.") else Safety.MANUAL
    context.report(safety, file.path, node, f"{name} has no successor in mmcv 2", fix)
