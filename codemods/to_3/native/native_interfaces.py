import ast

from codemods.to_3.native.choice import choose_native
from codemods.to_3.native.parts import Parts
from codemods.to_3.native.rewriting import rewritten
from codemods.to_3.native.sidelines import sidelines
from codemods.to_3.plugin_code import PLUGIN, is_native
from migrate.api import Codemod, Context, Example, PythonFile, Safety

_HEAD = """
    from mmdet.models import HEADS, RetinaHead


    @HEADS.register_module()
    class HalfHead(RetinaHead):
        def loss(self, scores, deltas, boxes, classes, metas, gt_bboxes_ignore=None):
            losses = super().loss(scores, deltas, boxes, classes, metas)
            return halved(losses, classes)
    """


class NativeInterfaces(Codemod):
    """With `--native`, rewrite heads, detectors, assigners and samplers for mmdet 3's interfaces.

    `loss` becomes `loss_by_feat`, `get_bboxes` becomes `predict_by_feat`, and annotations, priors
    and detections travel in `InstanceData`. A file is rewritten whole, or carried. A half-right
    head trains without complaint, so give `--python` and `--old-python`: a file then stays native
    only if its losses, gradients and detections match.
    """

    id = "native-interfaces"
    version = "3.0"
    safety = Safety.REVIEW
    shapes = PLUGIN
    reruns = False
    examples = (
        Example(
            _HEAD,
            """
            from mmdet.models import HEADS, RetinaHead


            @HEADS.register_module()
            class HalfHead(RetinaHead):
                def loss_by_feat(self,
                                 scores,
                                 deltas,
                                 batch_gt_instances,
                                 batch_img_metas,
                                 batch_gt_instances_ignore=None):
                    classes = [gt.labels for gt in batch_gt_instances]
                    losses = super().loss_by_feat(
                        scores, deltas, batch_gt_instances, batch_img_metas)
                    return halved(losses, classes)
            """,
            path="heads.py",
            findings=(Safety.REVIEW,),
            native=True,
        ),
        Example(_HEAD, path="heads.py"),
    )

    def run(self, context: Context) -> None:
        chosen = map(context.python, context.scan.fact(choose_native).files)
        files = [file for file in chosen if file and is_native(context, file)]
        parts = Parts(context) if files else None
        for file in files:
            assert parts
            with context.guarding(file.path):
                result = rewritten(file, parts, context.project.origin.minor)
                self._report(context, file, parts)
                context.write(file.path, result.text)

    def _report(self, context: Context, file: PythonFile, parts: Parts) -> None:
        assert context.native
        proof = context.native.passed.get(file.path)
        for part, node in parts.in_file(file):
            if proof:
                context.report(
                    Safety.SAFE, file.path, node, f"{node.name} is native and proven: {proof}"
                )
            else:
                fix = "run again with --python and --old-python, or run `migrate verify`"
                context.report(
                    Safety.REVIEW, file.path, node, f"{node.name} is native, and not proven", fix
                )
            gone = sidelines(parts, part, context.project.origin.minor)
            gone += [one.name for one in node.body if isinstance(one, ast.AsyncFunctionDef)]
            if gone:
                message = f"{node.name} loses {', '.join(gone)}, which mmdet 3 never calls"
                fix = "use `tta_model` for test-time augmentation, and MMDeploy for export"
                context.report(Safety.REVIEW, file.path, node, message, fix)
