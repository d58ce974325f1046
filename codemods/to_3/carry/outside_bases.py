"""Finding the `_base_` entries that expect a checkout of mmdetection."""

import ast
import os
import posixpath
import re

from migrate.api import Context, PythonFile, dotted

_IN_CHECKOUT = re.compile(r"(?i)(?:^|/)mmdet(?:ection)?[\w.-]*/(?:\.mim/)?configs/(.+)")
_BESIDE_STOCK = re.compile(r"(?:^|/)configs/(.+)")
#: A project that was meant to be copied into a checkout leaves out the configs that are there.
_WELL_KNOWN = re.compile(
    r"(?:^|/)configs/(_base_/(?:default_runtime|schedules/schedule_(?:1x|2x|20e)|models/\w+_r50_fpn"
    r"|datasets/(?:coco_detection|coco_instance|voc0712))\.py|\w+/\w+_r(?:50|101)_\w+_coco\.py)$"
)


def bases_in_checkouts(context: Context) -> dict[str, dict[ast.expr, str]]:
    paths = [p for p in context.matching("*.py") if context.selected(p) and context.is_config(p)]
    files = filter(None, map(context.python, paths))
    return {file.path: found for file in files if (found := missing_bases(context, file))}


def stated_bases(file: PythonFile) -> dict[ast.expr, str]:
    variables: dict[str, str] = {}
    for statement in file.tree.body:
        if isinstance(statement, ast.Assign):
            name, value = dotted(statement.targets[0]) or "", statement.value
            if name == "_base_":
                nodes = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
                return {node: text for node in nodes if (text := _text(node, variables))}
            variables[name] = _text(value, variables)
    return {}


def _text(node: ast.expr, variables: dict[str, str]) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name) | ast.FormattedValue(ast.Name(name)):
            return variables.get(name, "")
        case ast.BinOp(left, ast.Add(), right):
            return _text(left, variables) + _text(right, variables)
        case ast.JoinedStr(parts):
            return "".join(_text(part, variables) for part in parts)
    return ""


def base_path(path: str, base: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), base))


def missing_bases(context: Context, file: PythonFile) -> dict[ast.expr, str]:
    """Each absent base that is one of mmdet's, with its path below `configs/`."""
    found = {}
    for node, base in stated_bases(file).items():
        path = base_path(file.path, base)
        match = _IN_CHECKOUT.search(path)
        if not match and not os.path.lexists(context.project.root / path):
            is_2x_plugin = not context.project.package_path and context.project.origin.major == 2
            if context.upstream or is_2x_plugin:
                match = (_BESIDE_STOCK if context.upstream else _WELL_KNOWN).search(path)
        if match and not context.exists(path):
            found[node] = match[1]
    return found
