"""Versions written in Python: setup.py's lists, and the guards that run at import."""

import ast
import re

from packaging.version import InvalidVersion, Version

from codemods.mmdet.imports import CARRIED
from codemods.mmdet.stacks import Pin, Stack
from codemods.requirements.requirement import repinned_list
from migrate.api import Context, PythonFile, Safety, last_name

_GUARD = re.compile(r"(?i)(mmcv|mmdet|mmengine)_?(min|max)(?:imum)?(?:_version)?")
_REQUIREMENT_LISTS = re.compile(r"(?i)require|extras|dep")


def requirement_lists(file: PythonFile) -> list[ast.List]:
    """Lists of strings under a keyword or variable that is named for requirements."""

    def names(node: ast.AST) -> str:
        targets = getattr(node, "targets", ())
        return " ".join([getattr(node, "arg", None) or "", *(last_name(t) or "" for t in targets)])

    return [
        node
        for node in file.nodes(ast.List)
        if all(isinstance(getattr(item, "value", None), str) for item in node.elts)
        and any(_REQUIREMENT_LISTS.search(names(above)) for above in file.ancestors(node))
    ]


def strings_of(node: ast.List) -> list[str]:
    return [str(getattr(item, "value", "")) for item in node.elts]


def setup_script(file: PythonFile, stack: Stack) -> None:
    for node in requirement_lists(file):
        old = strings_of(node)
        results = repinned_list(old, stack)
        if all(items == [one] for items, one in zip(results, old, strict=True)):
            continue
        one_a_line = len({item.lineno for item in node.elts}) == len(node.elts) > 1
        if not one_a_line and "#" not in file.code(node):
            file.replace(node, _packed(file, node, [item for items in results for item in items]))
            continue
        for item, items in zip(node.elts, results, strict=True):
            start, end = file.span(item)
            separator = None if items else re.match(r",?\s*", file.text[end:])
            code = f",\n{file.indent(item)}".join(file.style.adapt(repr(one)) for one in items)
            file.splice(start, end + (separator.end() if separator else 0), code)


def _packed(file: PythonFile, node: ast.List, items: list[str]) -> str:
    words = [file.style.adapt(repr(item)) for item in items]
    if node.col_offset + len(flat := f"[{', '.join(words)}]") < file.style.width:
        return flat
    outer = file.indent(node)
    rows = [outer + file.style.indent + words[0]]
    for word in words[1:]:
        if len(rows[-1]) + len(word) + 3 <= file.style.width:
            rows[-1] += f", {word}"
        else:
            rows.append(outer + file.style.indent + word)
    return "[\n" + ",\n".join(rows) + f"\n{outer}]"


def version_guards(file: PythonFile, stack: Stack, context: Context) -> None:
    for assignment in file.nodes(ast.Assign):
        guard = _GUARD.fullmatch(last_name(assignment.targets[0]) or "")
        # The guard of a carried mmdet goes on to see its 2.x version.
        is_carried = guard and CARRIED in (file.bindings().get(guard[1].lower()) or "").split(".")
        pin = stack.pin(guard[1]) if guard and not is_carried else None
        if guard and pin and isinstance(value := assignment.value, ast.Constant):
            # The hop to 3 may yet carry the release of mmdet that the floor names.
            both = context.target == 3 or guard[1].lower() != "mmdet"
            _move_bound(file, value, pin, guard[2].lower() == "max", both)
    for subject in file.references(*(f"{name}.__version__" for name in ("mmcv", "mmdet", "timm"))):
        if not (comparison := file.enclosing(subject, ast.Compare)):
            continue
        check = file.statement(comparison)
        package = (file.qualified(subject) or "").partition(".")[0]
        bounds = [one for one in file.nodes(ast.Constant, comparison) if _version(one)]
        if not (pin := stack.pin(package)) or not bounds or context.project.package == package:
            continue
        if pin.is_floor and all(pin.keeps(f"=={_version(one)}") for one in bounds):
            continue
        if isinstance(check, ast.Assert) and len(bounds) == len(comparison.ops):
            for bound, operator in zip(bounds, comparison.ops, strict=True):
                if isinstance(operator, ast.Eq):
                    file.replace(bound, file.style.adapt(repr(pin.tested)))
                elif isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                    follows = file.span(bound) > file.span(subject)
                    _move_bound(file, bound, pin, isinstance(operator, ast.Lt | ast.LtE) == follows)
                else:
                    _ask_about(file, comparison, pin, context)
        elif isinstance(check, ast.If) and isinstance(check.body[-1], ast.Raise):
            _ask_about(file, comparison, pin, context)


def _move_bound(
    file: PythonFile, bound: ast.Constant, pin: Pin, upper: bool, both: bool = False
) -> None:
    """A ceiling moves if it shuts the new release out; a named floor also follows the stack."""
    old, tested = _version(bound), Version(pin.tested)
    limit = re.search(r"<([\d.]+)" if upper else r">=([\d.]+)", pin.allowed)
    if old and limit and (old <= tested if upper else both and old < Version(limit[1])):
        file.replace(bound, file.style.adapt(repr(limit[1])))


def _ask_about(file: PythonFile, comparison: ast.Compare, pin: Pin, context: Context) -> None:
    if context.last_hop:
        message = f"this check may refuse {pin.name} {pin.tested}"
        context.report(Safety.REVIEW, file.path, comparison, message, f"allow {pin.allowed}")


def _version(node: ast.Constant) -> Version | None:
    try:
        return Version(node.value) if isinstance(node.value, str) and "." in node.value else None
    except InvalidVersion:
        return None
