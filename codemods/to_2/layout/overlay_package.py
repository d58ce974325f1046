import ast
import posixpath

from codemods.mmdet.imports import OVERLAY
from codemods.mmdet.mmdet_names import is_stock_module, stock_name
from codemods.mmdet.release import listed_names
from migrate.api import Codemod, Context, Example, PythonFile, Safety, Shape

_NET = """
    from {}builder import BACKBONES
    from .blocks import Block
    """


class OverlayPackage(Codemod):
    """Make a package of the files that were meant to be copied into mmdet's source tree.

    A folder `mmdet/` with a few files in it cannot be imported, and its layout is not 3.3's. The
    files that it adds move to `mmdet_plugin/`, and import mmdet's modules by their full names.
    A file that replaced one of mmdet's stays, and is named.
    """

    id = "overlay-package"
    version = "2.x"
    shapes = (Shape.PLUGIN, Shape.CONFIGS)
    rescans = True
    examples = (
        Example(
            "from mmdet.models import FPN, Block\n",
            "from mmdet.models import FPN\n\nfrom mmdet_plugin.models.necks.blocks import Block\n",
            path="demo.py",
            given={
                "mmdet/models/necks/__init__.py": "from .fpn import FPN\nfrom .net import Block\n",
                "mmdet/models/necks/net.py": _NET.format(".."),
                "mmdet/models/necks/blocks.py": "class Block:\n    pass\n",
            },
            then={
                "mmdet/models/necks/__init__.py": None,
                "mmdet/models/necks/net.py": None,
                "mmdet/models/necks/blocks.py": None,
                "mmdet_plugin/models/necks/__init__.py": "from .net import Block\n",
                "mmdet_plugin/models/necks/net.py": _NET.format("mmdet.models."),
            },
            advises=True,
        ),
        Example(
            "class FPN:\n    pass\n", path="mmdet/models/necks/fpn.py", findings=(Safety.MANUAL,)
        ),
        Example("import mmdet\n", path="tools/mmdet/train.py"),
        Example(_NET.format(".."), path="own/models/necks/net.py"),
    )

    def run(self, context: Context) -> None:
        paths = context.matching("mmdet/*.py", "*/mmdet/*.py")
        for above in sorted({f"/{path}".partition("/mmdet/")[0].lstrip("/") for path in paths}):
            folder = posixpath.join(above, "mmdet")
            if context.selected(folder) and not context.exists(
                posixpath.join(above, "__init__.py")
            ):
                _Overlay(context, folder).move()


class _Overlay:
    def __init__(self, context: Context, folder: str) -> None:
        self.context, self.folder = context, folder
        paths = (path for path in context.code_paths() if _is_laid_over(path, folder))
        self.files = {self._module(f.path): f for f in filter(None, map(context.python, paths))}
        self.added = {
            name: file
            for name, file in self.files.items()
            if not is_stock_module(name) and not file.path.endswith("/__init__.py")
        }
        self.homes = {
            node.name: name
            for name, file in self.added.items()
            for node in file.tree.body
            if isinstance(node, ast.ClassDef | ast.FunctionDef)
        }

    def move(self) -> None:
        context, moving = self.context, []
        for name, file in self.files.items():
            if name in self.added or (self.added and _only_lists(file)):
                moving.append(file.path)
            elif not _only_lists(file):
                message = "not migrated: this file was meant to replace one of mmdet's"
                fix = "move your changes into a subclass; or copy it into 2.x's sources, as a fork"
                context.report(Safety.MANUAL, file.path, 1, message, fix)
        if not moving:
            return
        for path in context.code_paths("import"):
            if path in moving or not _is_laid_over(path, self.folder):
                context.edit(path, self._repoint)
        package = posixpath.join(posixpath.dirname(self.folder), OVERLAY)
        for path in moving:
            context.write(new := package + path.removeprefix(self.folder), context.read(path) or "")
            context.delete(path)
            while (new := posixpath.dirname(new)).startswith(package):
                context.write(f"{new}/__init__.py", context.read(f"{new}/__init__.py") or "")
        context.advise(f"Do not copy {self.folder}/ into mmdet any more: it is now {package}/.")

    def _module(self, path: str) -> str:
        name = path.removeprefix(self.folder).removesuffix(".py").removesuffix("/__init__")
        return "mmdet" + name.replace("/", ".")

    def _repoint(self, file: PythonFile) -> None:
        is_inside = _is_laid_over(file.path, self.folder)
        is_list, dropped = is_inside and _only_lists(file), set()
        for alias, name in file.imported():
            level = getattr(statement := file.statement(alias), "level", 0)
            if not isinstance(statement, ast.ImportFrom) or (level and not is_inside):
                continue
            if level:
                package = self._module(posixpath.dirname(file.path)).rsplit(".", level - 1)[0]
                name = ".".join(filter(None, [package, statement.module, alias.name]))
            module = name.rpartition(".")[0]
            is_own = any(f"{one}.".startswith((f"{module}.", f"{name}.")) for one in self.added)
            if (
                module in self.added
                or name in self.added
                or (is_own and not is_stock_module(module))
            ):
                if not level:
                    file.move_import(alias, OVERLAY + name.removeprefix("mmdet"))
            elif is_own and alias.name in self.homes and not stock_name(name):
                home = self.homes[alias.name].removeprefix("mmdet")
                file.move_import(alias, f"{OVERLAY}{home}.{alias.name}")
            elif is_list:  # mmdet's own package lists its own names
                file.drop_import(alias)
                dropped.add(alias.asname or alias.name)
            elif level:
                file.move_import(alias, name)
        if dropped and (listed := listed_names(file)):
            holder, kept = (
                file.parent(listed[0]),
                [o.value for o in listed if o.value not in dropped],
            )
            assert isinstance(holder, ast.expr)
            file.replace(holder, file.style.adapt(repr(kept)))


def _is_laid_over(path: str, folder: str) -> bool:
    """A folder of scripts may be named `mmdet` too."""
    parts = ("models", "datasets", "core", "apis", "utils", "ops")
    return path.startswith(tuple(f"{folder}/{part}/" for part in parts))


def _only_lists(file: PythonFile) -> bool:
    defines = any(isinstance(one, ast.FunctionDef | ast.ClassDef) for one in file.tree.body)
    return file.path.endswith("/__init__.py") and not defines
