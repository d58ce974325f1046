import ast
import re

from codemods.shared.support import use_support
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin.detectors import only_wraps, upward_calls
from codemods.to_3.plugin_code import OwnClass, parameters
from migrate.api import Context, Example, PythonFile

_SAMPLES = "batch_data_samples"
_UP_TO_COLON = re.compile(r"(?:#.*|[^#:])*")
_DETECTOR = """
    from mmdet.models import RetinaNet


    class Weighted(RetinaNet):
        def forward_train(self, img, img_metas, gt_bboxes, gt_labels, weight):
            losses = super().forward_train(img, img_metas, {}, gt_labels)
            return scaled(losses, weight)
    """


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
        (call,), (this, image, metas, *fields) = upward_calls(method), parameters(method)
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
        header = [*ast.iter_child_nodes(method.args), method.returns]
        last = max(file.span(one)[1] for one in header if isinstance(one, ast.arg | ast.expr))
        end = last + len(_UP_TO_COLON.findall(file.text, last)[0])
        file.splice(start, end, f"def loss({this}, {image}, {_SAMPLES})")
        if lines:
            file.insert_before(
                method.body[1] if ast.get_docstring(method) else first, "\n".join(lines)
            )
        upward = file.code(call.func).removesuffix("forward_train")
        file.replace(call, f"{upward}loss({file.code(call.args[0])}, {_SAMPLES})")
