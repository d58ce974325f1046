"""Following a call into a part of a model, whose class only the configs tell."""

import ast

from migrate.api import Context, PythonFile, resolved_configs, typed_dicts


def methods_of_part(
    context: Context, file: PythonFile, call: ast.Call
) -> list[tuple[PythonFile, ast.FunctionDef]]:
    """What `self.mask_head.loss()` or `self.mask_head[stage].loss()` runs in any config."""
    owner = file.enclosing(call, ast.ClassDef)
    if not owner or not isinstance(call.func, ast.Attribute):
        return []
    part, name = call.func.value, call.func.attr
    match part.value if isinstance(part, ast.Subscript) else part:
        case ast.Attribute(ast.Name("self"), key):
            classes = context.classes
            kinds = sorted(context.once(_types_of_parts).get((owner.name, key), ()))
            lineages = (classes.lineage(info) for kind in kinds for info in classes.named(kind))
            nearest = (next((k for k in one if name in k.methods), None) for one in lineages)
            return [(one.file, one.methods[name]) for one in nearest if one]
    return []


def _types_of_parts(context: Context) -> dict[tuple[str, str], set[str]]:
    """By the name of a class and a key of its section, or of that of a class derived from it."""
    written: dict[tuple[str, str], set[str]] = {}
    for config in resolved_configs(context, shared=True).values():
        for section in typed_dicts(config.get("model")):
            for key, value in section.items():
                for part in value if isinstance(value, list | tuple) else [value]:
                    if isinstance(part, dict) and "type" in part:
                        written.setdefault((section["type"], key), set()).add(str(part["type"]))
    found: dict[tuple[str, str], set[str]] = {}
    for (kind, key), parts in written.items():
        for info in context.classes.named(kind):
            for ancestor in context.classes.lineage(info):
                found.setdefault((ancestor.name, key), set()).update(parts)
    return found
