"""Configs that code imports as Python modules: their sections are dicts without attributes."""

import ast

from migrate.api import Context, PythonFile, dotted, last_name

_IMPORTERS = {
    *("import_module", "import_module_from_path", "import_module_from_name", "module_from_spec"),
    *("load_source", "load_module", "__import__"),
}


def is_module(file: PythonFile, context: Context, node: ast.expr, depth: int = 8) -> bool:
    """Whether the value is an imported file, followed through variables and function results."""
    if not depth:
        return False
    if isinstance(node, ast.Call):
        name = file.qualified(node.func) or last_name(node.func) or ""
        if name.rpartition(".")[2] in _IMPORTERS:
            return True
        module, _, name = context.classes.resolve(name, file.path).rpartition(".")
        home = file if module == file.name else context.classes.module(module, file.path)
        return home is not None and any(
            result.value and is_module(home, context, result.value, depth - 1)
            for function in home.nodes(ast.FunctionDef)
            if function.name == name
            for result in home.nodes(ast.Return, function)
        )
    if imported := file.qualified(node):
        path = f"{imported.replace('.', '/')}.py"
        return any(map(context.is_config, context.matching(path, f"*/{path}")))
    variable = dotted(node)
    return variable is not None and any(
        is_module(file, context, one.value, depth - 1)
        for one in file.nodes(ast.Assign, None if "." in variable else file.scope_of(node))
        if variable in map(dotted, one.targets)
    )


def spelled(file: PythonFile, keys: str, in_module: bool) -> str:
    """How dotted keys follow a config: `.a.b`, or `.a['b']` where it is a module."""
    first, *rest = keys.split(".")
    inner = "".join(f"[{key!r}]" if in_module else f".{key}" for key in rest)
    return f".{first}{file.style.adapt(inner)}"
