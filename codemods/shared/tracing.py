"""Following a variable to its values, and a call to the project's code that it runs."""

import ast
from collections.abc import Iterator

from migrate.api import ClassInfo, Context, PythonFile, dotted

Code = tuple[PythonFile, ast.AST]


def values_of(file: PythonFile, use: ast.Name) -> list[ast.expr]:
    """What the statements above assign to this variable, alone or among other targets."""
    scope, line = file.scope_of(use), file.statement(use).lineno
    return [
        one.value
        for name in (file.nodes(ast.Name, scope) if scope else ())
        if name.id == use.id and isinstance(name.ctx, ast.Store) and file.scope_of(name) is scope
        if isinstance(one := file.statement(name), ast.Assign) and one.lineno < line
    ]


def called_function(
    context: Context, file: PythonFile, call: ast.Call
) -> tuple[PythonFile, ast.FunctionDef] | None:
    """The project's function, or method of the caller's own class, that a call runs."""
    classes = context.classes
    match call.func, file.enclosing(call, ast.ClassDef):
        case ast.Attribute(ast.Name("self"), name), ast.ClassDef() as owner:
            lineage = classes.lineage(ClassInfo(file, owner))
            return next(((k.file, k.methods[name]) for k in lineage if name in k.methods), None)
    module, _, name = classes.resolve(file.qualified(call.func) or "", file.path).rpartition(".")
    home = file if module == file.name else classes.module(module, file.path)
    for one in home.tree.body if home else ():
        if home and isinstance(one, ast.FunctionDef) and one.name == name:
            return home, one
    return None


def code_run_by(context: Context, file: PythonFile, node: ast.AST) -> list[Code]:
    """The node, and the project's functions that it calls, however indirectly."""
    found: list[Code] = [(file, node)]
    for home, code in found:
        for call in home.nodes(ast.Call, code):
            if (callee := called_function(context, home, call)) and callee not in found:
                found.append(callee)
    return found


def reaches(context: Context, file: PythonFile, node: ast.AST, *names: str) -> bool:
    """Whether the code that `node` runs mentions one of these names."""
    run = code_run_by(context, file, node)
    return any(home.mentions(*names, within=code) for home, code in run)


def uses_of(file: PythonFile, target: ast.expr) -> Iterator[ast.Name]:
    """Each read of a variable, in the scope that binds it."""
    scope = file.scope_of(target)
    for name in file.nodes(ast.Name, scope):
        if name.id == dotted(target) and isinstance(name.ctx, ast.Load):
            yield name
