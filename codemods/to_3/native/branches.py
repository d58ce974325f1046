"""Branches that 3.x has decided: there are always labels, and only an RPN makes proposals."""

import ast
from textwrap import dedent, indent

from codemods.shared.pruning import assignments_to
from codemods.to_3.native.parts import Parts
from codemods.to_3.native.protocols import Level, Role
from codemods.to_3.native.variables import Variables, is_none, tested_for_none
from migrate.api import PythonFile, dotted


def take_arm(file: PythonFile, test: ast.expr, holds: bool) -> None:
    """Replace the branch that `test` decides, if it decides one, with the arm that is taken."""
    branch = file.parent(test)
    if isinstance(branch, ast.IfExp) and branch.test is test:
        file.replace(branch, file.code(branch.body if holds else branch.orelse))
    elif isinstance(branch, ast.Assert):
        file.remove(branch)
    elif isinstance(branch, ast.If) and not file.is_elif(branch):
        arm = branch.body if holds else branch.orelse
        if not arm:
            file.remove(branch)
        elif isinstance(arm[0], ast.If) and file.is_elif(arm[0]):
            file.splice(file.span(branch)[0], file.span(arm[0])[0] + len("el"), "")
        elif file.indent(arm[0]) != file.indent(branch):
            lines = file.lines[file.line_with_comments(arm[0]) - 1 : arm[-1].end_lineno]
            file.replace(branch, indent(dedent("".join(lines)), file.indent(branch)).strip())


def take_decided_arms(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        conversion = variables.conversion
        if not conversion or conversion.level in (None, Level.NONE):
            continue
        dropped = {one.name for one in conversion.old if not one.role} - {*conversion.renamed}
        dropped -= {one.name for one in conversion.new}
        for test in file.nodes(ast.Compare, method):
            tested, holds_for_none = tested_for_none(test) or (None, False)
            if isinstance(tested, ast.Name) and variables.whole(tested, Role.LABELS):
                take_arm(file, test, not holds_for_none)
            elif isinstance(tested, ast.Name) and tested.id in dropped:
                take_arm(file, test, holds_for_none)
        for choice in file.nodes(ast.IfExp, method):
            hides_labels = is_none(choice.body) and variables.whole(choice.orelse, Role.LABELS)
            if hides_labels and dotted(choice.test) == "self.sampling":
                take_arm(file, choice.test, False)


def spread_argument_tuples(file: PythonFile, parts: Parts) -> None:
    """`inputs = outs + (a, b)` and `f(*inputs)` become `f(*outs, a, b)`."""
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        for starred in file.nodes(ast.Starred, method):
            name = getattr(starred.value, "id", "")
            sources = assignments_to(file, method, name)
            if len(sources) != 1 or len(variables.uses(name)) != 2:
                continue
            block = file.block(sources[0])
            items = _items(sources[0].value)
            is_next = block[block.index(sources[0]) + 1 :][:1] == [file.statement(starred)]
            if is_next and any(variables.role(item) for item, _ in items):
                file.replace(starred, ", ".join(star + file.code(item) for item, star in items))
                file.remove(sources[0])


def _items(value: ast.expr) -> list[tuple[ast.expr, str]]:
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
        return _items(value.left) + _items(value.right)
    return [(one, "") for one in value.elts] if isinstance(value, ast.Tuple) else [(value, "*")]
