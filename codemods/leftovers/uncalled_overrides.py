import ast
from collections.abc import Iterator
from functools import cache

from codemods.mmdet.imports import is_added
from codemods.mmdet.methods import SIDELINES
from codemods.mmdet.mmdet_names import stock_name
from codemods.mmdet.target import Target, parsed, runtime, short_name, target_of
from codemods.shared.support import is_support
from migrate.api import ClassInfo, Codemod, Context, Example, PythonFile, Safety, Shape, dotted

#: The 2.x class that a parent stands for, where that had another name.
FORMERLY = {"BaseDetDataset": "CustomDataset", "BaseDataset": "CustomDataset"}
#: Scripts are handed objects of such classes.
HANDED_OUT = ("mmdet.models.TwoStageDetector", "mmdet.datasets.CocoDataset")
_MANUAL = (Safety.MANUAL,)
_HEAD = """
    from mmdet.models import RetinaHead


    class ThinHead(RetinaHead):
        def {}:
            pass
    """
_BUILT = "from mmdet.registry import DATASETS\n\ndata = DATASETS.build(section)\nprint(data.{})\n"
_HOOK = _HEAD.replace("mmdet.models", "mmengine.hooks").replace("RetinaHead", "Hook")


class UncalledOverrides(Codemod):
    """Name every override that its 3.x parent would never call, and every use of a lost member.

    Such code raises no error: the model just trains and predicts as its parent does.
    """

    id = "uncalled-overrides"
    version = "3.0"
    shapes = (Shape.PLUGIN, Shape.FORK)
    safety = Safety.MANUAL
    examples = (
        Example(_HEAD.format("_get_bboxes_single(self)"), shape=Shape.PLUGIN, findings=_MANUAL),
        Example(_HEAD.format("loss(self, x, img_metas)"), shape=Shape.PLUGIN, findings=_MANUAL),
        Example(_HEAD.format("loss(self, x, batch_data_samples)"), shape=Shape.PLUGIN),
        Example(_HOOK.format("after_iter(self, runner)"), findings=_MANUAL),
        Example(_HOOK.format("after_train_iter(self, runner)"), findings=_MANUAL),
        Example(_HOOK.format("after_train_iter(self, runner, **kwargs)")),
        Example(
            "from mmdet.datasets import CocoDataset\n\nCocoDataset.CLASSES = ('nut',)\n",
            shape=Shape.PLUGIN,
            findings=_MANUAL,
        ),
        Example(_BUILT.format("flag"), shape=Shape.PLUGIN, findings=_MANUAL),
        Example(_BUILT.format("metainfo"), shape=Shape.PLUGIN),
        Example(
            "import mmdet\n\nmodel.forward = model.forward_dummy\n",
            shape=Shape.PLUGIN,
            findings=_MANUAL,
        ),
    )

    def run(self, context: Context) -> None:
        target = target_of(context)
        for info in context.classes:
            if _is_checked(context, info.file):
                for node, name, message in _faults(context, target, info):
                    safety = Safety.REVIEW if name in SIDELINES else Safety.MANUAL
                    fix = "rewrite it for the new parent, or delete it if you do not need it"
                    context.report(safety, info.file.path, node, message, fix)
        if context.project.shape is Shape.PLUGIN:
            _report_lost_members(context, target)


def _is_checked(context: Context, file: PythonFile) -> bool:
    path = file.path
    return context.selected(path) and not is_added(path) and not is_support(context, path)


@cache
def _old_members(qualified: str) -> dict[str, str | None]:
    name, old = qualified.rpartition(".")[2], runtime("v2")
    name = FORMERLY.get(name, name) if qualified.startswith("mm") else ""
    return old.all_members(f"mmdet.{name}") or old.all_members(f"mmcv.{name}")


@cache
def _lost(target: Target, qualified: str) -> set[str]:
    """The members that this class had in 2.x, and that the target lacks or never uses."""
    now = target.all_members(short_name(qualified))
    if not now or target.missing_part(qualified):
        return set()
    stock, of_torch = stock_name(qualified), runtime("v2").all_members("torch.Module")
    return (_old_members(qualified).keys() - now.keys() - of_torch.keys()) | (
        stock.gone if stock else frozenset()
    )


def _own_uses(info: ClassInfo) -> Iterator[ast.Attribute]:
    uses = info.file.nodes(ast.Attribute, info.node)
    return (use for use in uses if dotted(use.value) in ("self", "cls"))


def _used_by_support(context: Context) -> set[str]:
    """In a fork, the training code that drives a supported class is the fork's own."""
    is_fork = context.project.shape is Shape.FORK
    files = (file for file in context.python_files() if is_fork or is_support(context, file.path))
    return {use.attr for file in files for use in file.nodes(ast.Attribute)}


def _faults(
    context: Context, target: Target, info: ClassInfo
) -> Iterator[tuple[ast.stmt, str, str]]:
    classes = context.classes
    lineage = classes.lineage(info)
    own = [one for one in lineage[1:] if _is_checked(context, one.file)]
    # A mixin overrides nothing until it is mixed in.
    mixins = [one for one in own if not any(map(_old_members, classes.outside_bases(one)))]
    adapted = {name for one in lineage[1:] if one not in own for name in one.methods}
    members: list[tuple[ast.stmt, str, ast.stmt]] = [
        (member, name, member) for name, member in _members(info)
    ]
    members += [(info.node, name, member) for one in mixins for name, member in _members(one)]
    for base in classes.outside_bases(info):
        now = {} if target.missing_part(base) else target.all_members(short_name(base))
        parent, old = base.rpartition(".")[2], _old_members(base)
        for where, name, member in members if now else ():
            if name in _lost(target, base) and not _is_used(context, info, name):
                yield where, name, f"{target.title}'s {parent} never calls {info.name}.{name}"
            elif name not in adapted and _has_old_parameters(member, old.get(name), now.get(name)):
                yield where, name, f"{parent} now calls {info.name}.{name} with other arguments"


def _members(info: ClassInfo) -> Iterator[tuple[str, ast.stmt]]:
    yield from info.methods.items()
    for one in info.node.body:
        if isinstance(one, ast.Assign):
            yield dotted(one.targets[0]) or "", one


def _is_used(context: Context, info: ClassInfo, name: str) -> bool:
    classes = context.classes
    family = [*classes.lineage(info), *(one for one in classes if info in classes.lineage(one))]
    uses = (use for one in family for use in _own_uses(one) if isinstance(use.ctx, ast.Load))
    is_supported = any(is_support(context, one.file.path) for one in family)
    if name == "CLASSES":  # the class may read it, but the labels come from METAINFO
        return any(member == "METAINFO" for one in family for member, _ in _members(one))
    return any(use.attr == name for use in uses) or (
        is_supported and name in context.once(_used_by_support)
    )


def _has_old_parameters(member: ast.stmt, old: str | None, new: str | None) -> bool:
    if not isinstance(member, ast.FunctionDef) or old is None or new is None:
        return False
    own, before, now = ({p.arg for p in a.args} for a in (member.args, parsed(old), parsed(new)))
    takes_any = member.args.vararg or member.args.kwarg
    lacks_one = len(before) <= len(own) < len(now) and not takes_any
    # A parameter that was only renamed is still passed by position.
    return lacks_one or any(name.startswith(("img_meta", "gt_")) for name in own & before - now)


def _built_datasets(file: PythonFile) -> set[tuple[ast.AST | None, str | None]]:
    """The variables that hold a 3.x dataset, each with its scope."""
    made = (file.parent(call) for call in file.calls("mmdet.registry.DATASETS.build"))
    names = (one.targets[0] for one in made if isinstance(one, ast.Assign))
    return {(file.scope_of(name), name.id) for name in names if isinstance(name, ast.Name)}


def _report_lost_members(context: Context, target: Target) -> None:
    files = context.python_files()
    lost = {
        name
        for kind in HANDED_OUT
        for name, parameters in _old_members(kind).items()
        if name in _lost(target, kind) and "_" in name and (parameters or name == "data_infos")
    }
    own = {
        name
        for info in context.classes
        if not is_added(info.file.path)
        for name, _ in _members(info)
    }
    # Words that are too common to count on just any object.
    of_datasets = {"flag", *_lost(target, HANDED_OUT[1])} - own
    lost -= {name for info in context.classes for name, _ in _members(info)}
    for file in files:
        uses_mmdet = any(name.partition(".")[0] == "mmdet" for _, name in file.imported())
        uses = file.nodes(ast.Attribute) if uses_mmdet and _is_checked(context, file) else []
        stored = {use.attr for use in uses if isinstance(use.ctx, ast.Store)}
        datasets = _built_datasets(file) if uses else set()
        for use in uses:
            is_dataset = (file.scope_of(use.value), dotted(use.value)) in datasets
            if isinstance(use.ctx, ast.Store):
                holder = file.qualified(use.value) or ""
                stock = stock_name(holder)
                if use.attr in _lost(target, holder) or (stock and use.attr in stock.reshaped):
                    message = f"this replaces {holder}.{use.attr}, which is not used as in 2.x"
                    fix = "make it a subclass before migrating, or rewrite it for mmdet 3"
                    context.report(Safety.MANUAL, file.path, use, message, fix)
            elif use.attr in (of_datasets if is_dataset else lost) - stored and not file.qualified(
                use
            ):
                message = f"mmdet 3's models and datasets have no {use.attr}"
                fix = "use `loss`, `predict`, `_forward`, `get_data_info` or an evaluator"
                context.report(Safety.MANUAL, file.path, use, message, fix)
