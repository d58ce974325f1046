"""The Python file that a codemod finds things in and edits."""

import ast
import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial

from migrate.errors import UnreadableFile
from migrate.source import imports
from migrate.source.names import bound_name, source_module
from migrate.source.notebook import CELLS_SUFFIX
from migrate.source.parsing import parse
from migrate.source.splice import SplicedModule


class PythonFile(SplicedModule):
    """Keeps imports in step: required ones are added, those that the edits orphan are removed."""

    def __init__(self, path: str, text: str, name: str, tree: ast.Module | None = None) -> None:
        super().__init__(path, text, name, tree)
        self._required: dict[tuple[str, str], None] = {}
        self._dropped: dict[imports.ImportStatement, list[ast.alias]] = {}
        self._moved: dict[ast.alias, str] = {}

    def require(self, qualified: str) -> str:
        """Import `a.b.c` with `from a.b import c` (or plain `a`), and return its local name."""
        bound = self.bindings()
        for local, target in bound.items():
            if target == qualified:
                if self.path.endswith(CELLS_SUFFIX):  # its import may be in a later cell
                    source, _, name = qualified.rpartition(".")
                    self._required[source, name if local == name else f"{name} as {local}"] = None
                return local
        source, _, name = qualified.rpartition(".")
        local = name
        while local in bound or self._is_variable(local):
            local += "_"
        self._required[source, name if local == name else f"{name} as {local}"] = None
        return local

    def require_as(self, qualified: str, local: str, whole: bool = False) -> None:
        """Bind exactly `local`, for code that moves here. `whole` writes `import a.b`."""
        if self.bindings().get(local) == qualified:
            return
        source, _, name = ("", "", qualified) if whole else qualified.rpartition(".")
        plain = name.partition(".")[0] == local
        self._required[source, name if plain else f"{name} as {local}"] = None

    def require_module(self, module: str, alias: str) -> str:
        """`import module as alias`, unless the file already has a name for it."""
        local = next((name for name, one in self.bindings().items() if one == module), alias)
        while self.bindings().get(local, module) != module:
            local += "_"
        self._required["", module if local == module else f"{module} as {local}"] = None
        return local

    def imported(self) -> list[tuple[ast.alias, str]]:
        """Every imported name, at any depth, with its absolute dotted name."""
        return list(self._imported)

    @cached_property
    def _imported(self) -> list[tuple[ast.alias, str]]:
        found = []
        for statement in imports.import_statements(self):
            is_from = isinstance(statement, ast.ImportFrom)
            source = source_module(statement, self.package) if is_from else ""  # type: ignore[arg-type]
            found += [(alias, f"{source}.{alias.name}".lstrip(".")) for alias in statement.names]
        return found

    def drop_import(self, alias: ast.alias) -> None:
        statement = self.parent(alias)
        assert isinstance(statement, ast.Import | ast.ImportFrom)
        self._dropped.setdefault(statement, []).append(alias)

    def move_import(self, alias: ast.alias, qualified: str) -> None:
        """Bind the same local name to `qualified` instead, in the same scope or `try` block."""
        self.drop_import(alias)
        self._moved[alias] = qualified

    def finish(self) -> tuple["PythonFile", bool]:
        """The edited file, checked to compile, and whether overlapping edits were left over."""
        self._splice_import_changes()
        required, self._required = list(self._required), {}
        text, deferred = self.take_text()
        if text == self.text and not required:
            return self, False
        result = self._with_text(text)
        if orphans := self._orphans(result):
            result = result._edited(lambda file: imports.drop_imports(file, orphans))
        missing = [
            (source, name)
            for source, name in required
            if (not result._binds(source, name) or imports.is_too_late(result, name.split()[-1]))
            # A name whose use was deferred is required again on the next round.
            and not (deferred and name.split()[-1] not in imports.used_names(result))
        ]
        if self.path.endswith(CELLS_SUFFIX):  # an import's cell is that of its first use
            used = imports.used_names(result)
            missing = [one for one in missing if one[1].split()[-1].partition(".")[0] in used]
        # One module at a time, so that each import finds its place among those added before it.
        for module in sorted({source for source, _ in missing}):
            wanted = [pair for pair in missing if pair[0] == module]
            result = result._edited(partial(imports.add_imports, wanted=wanted))
        if result.text.startswith("\n") and not self.text.startswith("\n"):
            result = self._with_text(result.text.lstrip("\n"))
        changed = ast.Module(result._changed(result.tree.body, self.text), [])
        if not _compiles(changed) and _compiles(self.tree):
            raise UnreadableFile("its rewritten form does not compile")
        return result, deferred

    def discard(self) -> None:
        self.take_text()
        self._required, self._dropped, self._moved = {}, {}, {}

    def _binds(self, source: str, spelled: str) -> bool:
        """Whether the import of `name` or `name as local` from `source` is there."""
        name, _, local = spelled.partition(" as ")
        qualified, bound = f"{source}.{name}".lstrip("."), self.bindings()
        is_bound = bound.get(local) == qualified if local else qualified in bound.values()
        return is_bound and any(qualified == one for _, one in self.imported())

    def _is_variable(self, name: str) -> bool:
        stored = (n.id for n in self.nodes(ast.Name) if not isinstance(n.ctx, ast.Load))
        return name in stored or any(node.arg == name for node in self.nodes(ast.arg))

    def _splice_import_changes(self) -> None:
        for statement, aliases in self._dropped.items():
            added: dict[str, list[str]] = {}
            for alias in filter(self._moved.__contains__, aliases):
                source, _, name = self._moved[alias].rpartition(".")
                local = bound_name(alias)
                added.setdefault(source, []).append(name if name == local else f"{name} as {local}")
            kept = [imports.spelled(alias) for alias in statement.names if alias not in aliases]
            if self.parent(statement) is self.tree and statement in imports.usable_imports(self):
                self._required |= {(s, n): None for s, names in added.items() for n in names}
                added = {}
            indent = self.indent(statement)
            lines = [f"import {name}" for name in added.pop("", [])]
            lines += [imports.from_import(self, s, names, indent) for s, names in added.items()]
            joint = f"\n{indent}" if self._starts_line(statement) else "; "
            if lines and not kept:
                self.replace(statement, joint.join(lines))
                continue
            imports.set_names(self, statement, kept)
            end = self.span(statement)[1]
            self.splice(end, end, "".join(joint + line for line in lines))
        self._dropped, self._moved = {}, {}

    def _orphans(self, result: "PythonFile") -> set[str]:
        lost = imports.used_names(self) - imports.used_names(result)
        return lost & {bound_name(alias) for alias in result.nodes(ast.alias)}

    def _changed(self, block: list[ast.stmt], old: str) -> list[ast.stmt]:
        """With `pass` for the functions and methods that `old` has too: each compiles by itself."""
        found = list(block)
        for index, node in enumerate(block):
            if isinstance(node, ast.ClassDef):
                found[index] = shortened = copy.copy(node)
                shortened.body = self._changed(node.body, old)
            elif isinstance(node, ast.FunctionDef):
                lines = self.lines[self.first_line(node) - 1 : node.end_lineno]
                if "".join(["\n", *lines]) in old:
                    found[index] = ast.copy_location(ast.Pass(), node)
        return found

    def _edited(self, edit: Callable[["PythonFile"], None]) -> "PythonFile":
        edit(self)
        return self._with_text(self.take_text()[0])

    def _with_text(self, text: str) -> "PythonFile":
        try:
            result = PythonFile(self.path, text, self.name, parse(text, self.path))
        except UnreadableFile as error:
            raise UnreadableFile(
                f"its rewritten form does not parse: {error}", error.line
            ) from None
        result.style = self.style
        return result


def _compiles(tree: ast.Module) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(tree, "<migrated>", "exec", dont_inherit=True)
    except (SyntaxError, RecursionError):
        return False
    return True
