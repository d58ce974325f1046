import ast
import posixpath
import re

from packaging.version import Version

from codemods import v1_to_v2
from codemods.v1_to_v2 import stock
from codemods.v2_to_v3.plugins.carrying import upstream
from codemods.v2_to_v3.plugins.carrying.choice import choose_release
from codemods.v2_to_v3.plugins.carrying.release import Release
from migrate.api import (
    Codemod,
    ConfigCodemod,
    Context,
    Example,
    PythonFile,
    Safety,
    dotted,
    run_codemods,
)

_IN_CHECKOUT = re.compile(r"(?i)(?:^|/)mmdet(?:ection)?[\w.-]*/(?:\.mim/)?configs/(.+)")
_BESIDE_STOCK = re.compile(r"(?:^|/)configs/(.+)")
_FIRST_WITH_CONFIGS = "2.15.0"


class CheckoutBases(Codemod):
    """Bring in the configs that `_base_` takes from an mmdetection checkout.

    Once that checkout moves to 3.x, or where it is absent, they would change or vanish. They are
    copied, with their own bases, from the project's release to `mmdet/` in its configs folder,
    and migrated with it. With `--upstream`, so is any other missing base that the release has.
    """

    id = "checkout-bases"
    version = "3.0"
    examples = (
        Example("_base_ = './retinanet.py'\n", path="configs/small.py"),
        Example(
            "_base_ = '../mmdetection/configs/retinanet_r50_fpn_1x.py'\n",
            path="configs/small.py",
            origin="1.1",
            findings=(Safety.MANUAL,),
        ),
    )

    def run(self, context: Context) -> None:
        paths = [
            p for p in context.matching("*.py") if context.selected(p) and context.is_config(p)
        ]
        texts = {path: context.read(path) or "" for path in paths}
        likely = (
            p for p, t in texts.items() if "_base_" in t and (context.upstream or "mmdet" in t)
        )
        files = filter(None, map(context.python, likely))
        wanting = {file.path: found for file in files if (found := _missing(context, file))}
        if context.project.origin.major < 2:
            for path, found in wanting.items():
                message = "its base is in a checkout of mmdetection 1.x, which has no wheels"
                fix = "copy that base into the project, point `_base_` at it, and run again"
                context.report(Safety.MANUAL, path, next(iter(found)), message, fix)
        elif wanting:
            version = max(choose_release(context).version, _FIRST_WITH_CONFIGS, key=Version)
            release = upstream.obtain(context, version, "`_base_` points into its configs")
            for path in wanting:
                context.edit(path, lambda file: _bring_in(context, file, release))
            _catch_up(context)


def _bases(file: PythonFile) -> dict[ast.expr, str]:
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


def _resolved(path: str, base: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), base))


def _missing(context: Context, file: PythonFile) -> dict[ast.expr, str]:
    """Each absent base that is one of mmdet's, with its path below `configs/`."""
    found = {}
    for node, base in _bases(file).items():
        path = _resolved(file.path, base)
        match = _IN_CHECKOUT.search(path) or (context.upstream and _BESIDE_STOCK.search(path))
        if match and not context.exists(path):
            found[node] = match[1]
    return found


def _bring_in(context: Context, file: PythonFile, release: Release) -> None:
    above = re.match(r"(.*?\bconfigs?)/", file.path)
    folder = posixpath.join(above[1] if above else posixpath.dirname(file.path), "mmdet")
    replaced: set[ast.AST] = set()
    for node, name in _missing(context, file).items():
        if f"{upstream.CONFIGS}/{name}" in release.sources:
            _copy(context, release, name, folder)
            base = posixpath.relpath(f"{folder}/{name}", posixpath.dirname(file.path) or ".")
            file.replace(node, file.style.adapt(repr(base)))
            replaced |= set(ast.walk(node))
    spent = {node.id for node in replaced if isinstance(node, ast.Name)}
    spent -= {n.id for n in file.nodes(ast.Name) if n not in replaced and type(n.ctx) is ast.Load}
    for statement in file.tree.body:
        if isinstance(statement, ast.Assign) and dotted(statement.targets[0]) in spent:
            file.remove(statement)


def _copy(context: Context, release: Release, name: str, folder: str) -> None:
    text = release.sources.get(f"{upstream.CONFIGS}/{name}")
    if text is not None and not context.exists(path := f"{folder}/{name}"):
        credit = f"# From mmdet {release.version}. Copyright (c) OpenMMLab, Apache License 2.0.\n"
        context.write(path, credit + text)
        for base in _bases(PythonFile(path, text, "")).values():
            _copy(context, release, _resolved(name, base), folder)


def _catch_up(context: Context) -> None:
    """These configs could not be evaluated during the hop to 2."""
    kinds = [*v1_to_v2.CODEMODS, *stock.CODEMODS]
    due = [k for k in kinds if issubclass(k, ConfigCodemod) and context.project.shape in k.shapes]
    due = [kind for kind in due if kind.reruns and kind.version != "2.0"]
    run_codemods([kind() for kind in due], context.view(context.project, 2))
