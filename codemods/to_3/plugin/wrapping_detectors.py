import ast

from codemods.shared.support import use_support
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin_code import OwnClass, is_super, parameters
from migrate.api import Context, Example, PythonFile, dotted, last_name

_STOCK = ("img_metas", "gt_bboxes", "gt_labels", "gt_bboxes_ignore", "gt_masks", "proposals")
_SAMPLES = "batch_data_samples"
_DETECTOR = """
    from mmdet.models import RetinaNet


    class Weighted(RetinaNet):
        def forward_train(self, img, img_metas, gt_bboxes, gt_labels, weight):
            losses = super().forward_train(img, img_metas, {}, gt_labels)
            return scaled(losses, weight)
    """


def _upward_calls(method: ast.FunctionDef) -> list[ast.Call]:
    calls = (node for node in ast.walk(method) if isinstance(node, ast.Call))
    return [call for call in calls if last_name(call.func) == "forward_train"]


def only_wraps(own: OwnClass) -> bool:
    """Whether its `forward_train` hands the annotations to its parent's, all and untouched."""
    method = own.info.methods.get("forward_train")
    direct = len(own.lineage) == 1 and len(own.parents) == 1
    if not method or not direct or not own.parents[0].is_in("models.detectors"):
        return False
    calls, names = _upward_calls(method), parameters(method)[1:]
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


class WrappingDetectors(ClassCodemod):
    """Turn a `forward_train` that only wraps its parent's into `loss`.

    3.x never calls `forward_train`, so the detector would train as its parent. The arguments that
    the method reads, a pipeline's extra fields among them, are taken from the data samples in
    their old form. A method that does more than wrap is carried instead.
    """

    id = "wrapping-detectors"
    for_models = True
    triggers = ("forward_train",)
    examples = (
        Example(
            _DETECTOR.format("gt_bboxes"),
            """
            from mmdet.models import RetinaNet

            from mmdet_compat.samples import batch_field


            class Weighted(RetinaNet):
                def loss(self, img, batch_data_samples):
                    weight = batch_field(batch_data_samples, 'weight', img.device)
                    losses = super().loss(img, batch_data_samples)
                    return scaled(losses, weight)
            """,
            path="weighted.py",
        ),
        Example(_DETECTOR.format("jitter(gt_bboxes)"), path="weighted.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        if not only_wraps(own):
            return
        method = own.info.methods["forward_train"]
        (call,), (this, image, metas, *fields) = _upward_calls(method), parameters(method)
        inside = set(ast.walk(call)) - set(ast.walk(call.args[0]))
        read = {use.id for use in file.nodes(ast.Name, method) if use not in inside}
        defaults = dict(
            zip(
                parameters(method)[: len(method.args.args)][::-1],
                method.args.defaults[::-1],
                strict=False,
            )
        )
        lines = []
        if metas in read:
            lines.append(
                f"{metas} = {use_support(context, file, 'samples.image_metas')}({_SAMPLES})"
            )
        for name in (name for name in fields if name in read):
            take = use_support(context, file, "samples.batch_field")
            items = [_SAMPLES, repr(name), f"{image}.device"]
            room = file.style.width - len(file.indent(method.body[0]))
            lines.append(file.style.bracketed(f"{name} = {take}", items, "", room))
            if name in defaults and (default := file.code(defaults[name])) != "None":
                lines.append(f"{name} = {default} if {name} is None else {name}")

        start, first = file.span(method)[0], method.body[0]
        end = file.text.rindex(":", start, file.line_start(_first_line(file, method)))
        file.splice(start, end, f"def loss({this}, {image}, {_SAMPLES})")
        if lines:
            file.insert_before(
                method.body[1] if ast.get_docstring(method) else first, "\n".join(lines)
            )
        upward = file.code(call.func).removesuffix("forward_train")
        file.replace(call, f"{upward}loss({file.code(call.args[0])}, {_SAMPLES})")


def _first_line(file: PythonFile, method: ast.FunctionDef) -> int:
    """Where the body starts, counting the comments that open it."""
    line = method.body[0].lineno
    while file.lines[line - 2].strip()[:1] in ("", "#"):
        line -= 1
    return line
