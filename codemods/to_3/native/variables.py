"""What the variables of a method hold."""

import ast
from collections.abc import Iterator

from codemods.shared.pruning import assignments_to
from codemods.to_3.native.parts import Part, parameter_roles
from codemods.to_3.native.protocols import FIELDS, NAMES, Level, Role, role_of
from migrate.api import PythonFile, dotted


def is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def tested_for_none(test: ast.expr) -> tuple[ast.expr, bool] | None:
    """What a test compares with None, and whether it holds for None."""
    match test:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as sign], [ast.Constant(None)]):
            return left, isinstance(sign, ast.Is)
    return None


class Variables:
    def __init__(self, file: PythonFile, part: Part, method: ast.FunctionDef) -> None:
        self.file, self.part, self.method = file, part, method
        self.conversion = part.conversion(method.name)
        self.roles = parameter_roles(part, method)

    def uses(self, name: str) -> list[ast.Name]:
        found = (one for one in self.file.nodes(ast.Name, self.method) if one.id == name)
        return [one for one in found if self.file.scope_of(one) is self.method]

    def is_free(self, name: str) -> bool:
        return name not in self.file.bindings(self.method) and not self.file.bindings().get(name)

    def fills(self, name: str) -> Iterator[ast.If]:
        """Each `if name is None: name = [None, ...]`."""
        for branch in self.file.nodes(ast.If, self.method):
            match tested_for_none(branch.test), branch.body, branch.orelse:
                case (ast.Name(tested), True), [ast.Assign([ast.Name(stored)], value)], []:
                    if tested == stored == name and any(map(is_none, ast.walk(value))):
                        yield branch

    def refusals(self, name: str) -> list[ast.stmt]:
        """Each statement that the method always reaches, and that raises unless `name` is None."""
        found: list[ast.stmt] = []
        for statement in self.method.body:
            match statement:
                case ast.Assert(test) | ast.If(test, [ast.Raise()], []):
                    tested, holds_for_none = tested_for_none(test) or (test, False)
                    is_assert = isinstance(statement, ast.Assert)
                    if dotted(tested) == name and holds_for_none == is_assert:
                        found.append(statement)
        return found

    def is_refused(self, node: ast.expr) -> bool:
        """Whether it is a parameter that can only be None."""
        name = getattr(node, "id", "")
        is_unchanged = all(isinstance(one.ctx, ast.Load) for one in self.uses(name))
        return is_unchanged and bool(self.refusals(name))

    def value(self, node: ast.expr) -> ast.expr:
        """For a local variable, what was last assigned to it above."""
        if not isinstance(node, ast.Name):
            return node
        found = assignments_to(self.file, self.method, node.id)
        above = [one for one in found if (one.end_lineno or 0) < node.lineno]
        return above[-1].value if above else node

    def role(self, node: ast.expr) -> Role | None:
        while isinstance(node, ast.Subscript | ast.IfExp):
            node = node.value if isinstance(node, ast.Subscript) else node.orelse
        name = getattr(node, "id", "")
        return self.roles.get(name) or role_of(name)

    def whole(self, node: ast.expr, *roles: Role) -> str | None:
        """The 3.x parameter, or its item, from which this unchanged 2.x one is taken."""
        index = ""
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name):
            index, node = f"[{node.slice.id}]", node.value
        role = self.roles.get(getattr(node, "id", ""))
        if not (isinstance(node, ast.Name) and self.conversion and role in roles):
            return None
        if self.conversion.level is Level.NONE or (index and not self.conversion.is_batch):
            return None
        if role is Role.IGNORED and self.refusals(node.id):
            return None
        filling = {inner for one in self.fills(node.id) for inner in ast.walk(one)}
        stores = {one for one in self.uses(node.id) if not isinstance(one.ctx, ast.Load)}
        if stores - filling or self.file.scope_of(node) is not self.method:
            return None
        holder = Role.INSTANCES if role in FIELDS else Role.IGNORED_INSTANCES
        return NAMES[holder, self.conversion.is_batch] + index
