"""Which of a plugin's detectors only wrap their parent's `forward_train`."""

import ast

from codemods.to_3.plugin_code import OwnClass, is_super, parameters
from migrate.api import dotted, last_name

_STOCK = ("img_metas", "gt_bboxes", "gt_labels", "gt_bboxes_ignore", "gt_masks", "proposals")


def upward_calls(method: ast.FunctionDef) -> list[ast.Call]:
    calls = (node for node in ast.walk(method) if isinstance(node, ast.Call))
    return [call for call in calls if last_name(call.func) == "forward_train"]


def only_wraps(own: OwnClass) -> bool:
    """Whether its `forward_train` hands the annotations to its parent's, all and untouched."""
    method = own.info.methods.get("forward_train")
    direct = len(own.lineage) == 1 and len(own.parents) == 1
    if not method or not direct or not own.parents[0].is_in("models.detectors"):
        return False
    calls, names = upward_calls(method), parameters(method)[1:]
    if method.body[0].lineno == method.lineno:
        return False
    is_abstract = own.parents[0].name == "BaseDetector"
    if len(calls) != 1 or len(names) < 2 or is_abstract or method.decorator_list:
        return False
    call, rest = calls[0], [one.arg for one in (method.args.vararg, method.args.kwarg) if one]
    upward = getattr(call.func, "value", call)
    if not is_super(upward) or [*map(dotted, upward.args)][:1] not in ([], [own.info.name]):
        return False
    handed = [
        getattr(one, "value", one) if isinstance(one, ast.Starred) else one for one in call.args
    ]
    handed = [*handed[1:], *(one.value for one in call.keywords)]
    annotations = [names[1], *(name for name in names if name in _STOCK), *rest]
    in_order = [dotted(one) for one in call.args[1:] if not isinstance(one, ast.Starred)]
    is_plain = in_order == names[1 : len(in_order) + 1] and bool(call.args)
    is_plain &= all(one.arg in (None, dotted(one.value)) for one in call.keywords)
    others = [n for n in ast.walk(method) if isinstance(n, ast.Name) and n not in handed]
    # Before the parent has seen them, even a read could be a change in place.
    early = {
        n.id for n in others if (n.lineno, n.col_offset) < (call.end_lineno, call.end_col_offset)
    }
    needed = {names[1], *({"gt_bboxes", "gt_labels", "gt_masks"} & {*names}), *rest}
    return (
        is_plain
        and needed <= {*map(dotted, handed)} <= {*annotations}
        and early.isdisjoint(annotations)
        and {node.id for node in others}.isdisjoint(rest)
    )
