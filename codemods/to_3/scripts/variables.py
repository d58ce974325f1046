"""Where a script's values come from."""

import ast
from collections.abc import Iterator
from enum import Enum
from itertools import chain

from codemods.shared.config_uses import accesses
from migrate.api import Context, PythonFile, dotted, keyword, last_name


class Kind(Enum):
    MODEL = "model"
    WRAPPER = "wrapper"
    DATASET = "dataset"
    DATASETS = "datasets"
    PIPELINE = "pipeline"
    SAMPLE = "sample"
    LOADER = "loader"
    BATCH = "batch"
    OTHER = "other"
    """Known to be none of these."""


_MADE_BY = {
    **dict.fromkeys(("init_detector", "build_detector"), Kind.MODEL),
    **dict.fromkeys(("MMDataParallel", "MMDistributedDataParallel"), Kind.WRAPPER),
    **dict.fromkeys(("build_dp", "build_ddp"), Kind.WRAPPER),
    **dict.fromkeys(("collate", "pseudo_collate"), Kind.BATCH),
    "build_dataset": Kind.DATASET,
    "build_dataloader": Kind.LOADER,
    "Compose": Kind.PIPELINE,
}
_ITEMS = {Kind.DATASETS: Kind.DATASET, Kind.DATASET: Kind.SAMPLE, Kind.LOADER: Kind.BATCH}
_PASSED_THROUGH = (
    "iter",
    "tqdm",
    "track_iter_progress",
    "deepcopy",
    "fuse_conv_bn",
    "islice",
    "to_device",
)


def assignments(file: PythonFile, node: ast.expr) -> list[ast.Assign]:
    """Every assignment to this variable or attribute."""
    name, scope = dotted(node), file.scope_of(node)
    return [
        one
        for one in (file.nodes(ast.Assign) if name else ())
        for target in one.targets
        if dotted(target) == name
        if str(name).startswith("self.") or file.scope_of(target) is scope
    ]


def definition(file: PythonFile, node: ast.expr) -> ast.Assign | None:
    """The assignment that gave this variable its value here, if only one can have."""
    found = assignments(file, node)
    function = file.enclosing(node, ast.FunctionDef)
    if len(found) == 1 and file.enclosing(found[0], ast.FunctionDef) is not function:
        return found[0]
    earlier = [one for one in found if file.span(one)[1] <= file.span(node)[0]]
    if not earlier or file.enclosing(earlier[-1], ast.FunctionDef) is not function:
        return None
    return earlier[-1] if always_precedes(file, earlier[-1], node) else None


def always_precedes(file: PythonFile, earlier: ast.stmt, node: ast.AST) -> bool:
    """Whether `earlier` stands in a block around `node`, and not in a branch beside it."""
    while isinstance(above := file.parent(earlier), ast.With):
        earlier = above
    block = file.block(earlier)
    return any(one in block for one in (node, *file.ancestors(node)))


def reads(file: PythonFile, assignment: ast.Assign) -> list[ast.Name]:
    """The uses of a variable that may see the value of this assignment."""
    target = assignment.targets[0]
    scope = file.scope_of(target)
    same = (n for n in file.nodes(ast.Name) if n.id == dotted(target) and type(n.ctx) is ast.Load)
    return [
        n for n in same if file.scope_of(n) is scope and definition(file, n) in (assignment, None)
    ]


def config_near(file: PythonFile, context: Context, node: ast.expr) -> str | None:
    """The config that was last used above `node`, in its function or at the top level."""
    scopes = (None, file.enclosing(node, ast.FunctionDef))
    roots = [one.root for one in accesses(file, context) if file.span(one.root) < file.span(node)]
    near = (root for root in reversed(roots) if file.enclosing(root, ast.FunctionDef) in scopes)
    return next(filter(None, map(dotted, near)), None)


def free_name(file: PythonFile, *wishes: str) -> str:
    taken = {one.id for one in file.nodes(ast.Name)} | {one.arg for one in file.nodes(ast.arg)}
    taken |= file.bindings().keys()
    numbered = (f"{wishes[0]}_{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (*wishes, *numbered) if name not in taken)


def kind_of(
    file: PythonFile, node: ast.expr, known: dict[ast.expr, Kind | None] | None = None
) -> Kind | None:
    """What an expression is, by what made it. Its name counts only if it was made elsewhere."""

    asked: dict[ast.expr, Kind | None] = {} if known is None else known

    def kind(inner: ast.expr) -> Kind | None:
        if inner not in asked:
            asked[inner] = None  # for a variable that is made from itself
            asked[inner] = kind_of(file, inner, asked)
        return asked[inner]

    match node:
        case ast.Call(ast.Name("next"), [source]):
            return _ITEMS.get(kind(source) or Kind.OTHER)
        case ast.Call(ast.Attribute(owner, "to" | "cuda" | "cpu" | "eval" | "half")):
            return kind(owner)
        case ast.Call(function, [source, *_]) if last_name(function) in _PASSED_THROUGH:
            return kind(source)
        case ast.Call(function):
            return _made_by(file, function) or (
                Kind.SAMPLE if kind(function) is Kind.PIPELINE else None
            )
        case ast.Subscript(ast.Call(function, [source, *_])) if last_name(function) == "scatter":
            return kind(source)
        case ast.Subscript(owner):
            return _ITEMS.get(kind(owner) or Kind.OTHER)
        case ast.List([first, *_]):
            return Kind.DATASETS if kind(first) is Kind.DATASET else Kind.OTHER
        case ast.Attribute(owner, "module") if kind(owner) in (Kind.WRAPPER, Kind.MODEL):
            return Kind.MODEL
        case ast.Attribute(owner, "dataset" | "datasets" as name):
            if kind(owner) in (Kind.LOADER, Kind.DATASET):
                return Kind.DATASET if name == "dataset" else Kind.DATASETS
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    if certain := definition(file, node):
        return kind(certain.value) or _by_name(node)
    # The nearest assignment above says most.
    nearest = sorted(assignments(file, node), key=lambda a: (a.lineno >= node.lineno, -a.lineno))
    found = chain(
        (_ITEMS.get(kind(one) or Kind.OTHER) for one in _iterated(file, node)),
        map(kind, [*(one.value for one in nearest), *_given(file, node)]),
    )
    return next((one for one in found if one not in (None, Kind.OTHER)), None) or _by_name(node)


def _made_by(file: PythonFile, function: ast.expr) -> Kind | None:
    source = file.qualified(function) or ""
    name = source.rpartition(".")[2]
    if not source.startswith("mm"):
        return Kind.OTHER if name in ("COCO", "Compose") else None
    return _MADE_BY.get(name) or (Kind.DATASET if name.endswith("Dataset") else None)


def _by_name(node: ast.expr) -> Kind | None:
    name = (last_name(node) or "").lower()
    if "model" in name or "detector" in name:
        return Kind.MODEL
    if "dataset" in name:
        return Kind.DATASETS if name.endswith("datasets") else Kind.DATASET
    return None


def _given(file: PythonFile, node: ast.expr) -> Iterator[ast.expr]:
    """The arguments that this file passes for a parameter."""
    function = file.scope_of(node)
    if isinstance(function, ast.FunctionDef) and isinstance(node, ast.Name):
        names = [one.arg for one in function.args.args if one.arg != "self"]
        for call in file.calls_named(function.name) if node.id in names else ():
            yield from filter(None, [keyword(call, node.id, names.index(node.id))])


def _iterated(file: PythonFile, node: ast.expr) -> Iterator[ast.expr]:
    """What the loop around a loop variable goes through."""
    for above in file.ancestors(node):
        for loop in [above] if isinstance(above, ast.For) else getattr(above, "generators", ()):
            match loop.target, loop.iter:
                case ast.Tuple([_, item]), ast.Call(ast.Name("enumerate"), [source, *_]):
                    pass
                case item, source:
                    pass
            if dotted(item) == dotted(node):
                yield source
