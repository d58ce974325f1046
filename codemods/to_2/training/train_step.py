"""The training step, which moved from the runner's argument into the model."""

from functools import partial

from codemods.to_2.training.batch_processor import BatchProcessor, find_batch_processors
from codemods.to_2.training.detectors import base_detectors, detectors
from codemods.to_2.training.training_code import OLD_RUNNER, trains
from migrate.api import Codemod, Context, Example, PythonFile, Safety, Shape, keyword

_DETECTOR = """
from torch import nn


class BaseDetector(nn.Module):

    def forward(self, img): ...

    def forward_train(self, img): ...
"""


class TrainStep(Codemod):
    """Turn `batch_processor` into the base detector's `train_step` and `val_step`.

    Its statements move as they are, with the helper functions that they call. Only `train_step`
    lets the distributed wrapper prepare for the backward pass on every torch. A function that
    cannot be moved stays in use, with a finding.
    """

    id = "train-step"
    version = "2.x"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            path="mmdet/apis/train.py",
            before="""
            from collections import OrderedDict

            from mmcv.runner import Runner


            def parse_losses(losses):
                return OrderedDict(loss=sum(losses.values()))


            def batch_processor(model, data, train_mode):
                # the authors' own weighting
                return parse_losses(model(**data, scale=2 if train_mode else 1))


            def train(model, optimizer):
                return Runner(model, batch_processor, optimizer)
            """,
            after="""
            from mmcv.runner import Runner


            def train(model, optimizer):
                return Runner(model, optimizer=optimizer)
            """,
            given={"mmdet/models/detectors/base.py": _DETECTOR},
            then={
                "mmdet/models/detectors/base.py": """
                from collections import OrderedDict

                from torch import nn


                def parse_losses(losses):
                    return OrderedDict(loss=sum(losses.values()))


                class BaseDetector(nn.Module):

                    def forward(self, img): ...

                    def forward_train(self, img): ...

                    def train_step(self, data, optimizer):
                        # the authors' own weighting
                        return parse_losses(self(**data, scale=2 if self.training else 1))

                    def val_step(self, data, optimizer=None):
                        return self.train_step(data, optimizer)
                """
            },
        ),
        Example(
            path="mmdet/apis/train.py",
            before="""
            from mmcv.runner import Runner

            def train(model, cfg):
                def batch_processor(model, data, train_mode):
                    return model(**data) * cfg.weight
                return Runner(model, batch_processor)
            """,
            given={"mmdet/models/detectors/base.py": _DETECTOR},
            findings=(Safety.REVIEW,),
        ),
        Example("from mmcv.runner import EpochBasedRunner\n\nEpochBasedRunner(model)\n"),
    )

    def run(self, context: Context) -> None:
        uses = find_batch_processors(context)
        if not uses or not all(context.selected(use.caller) for use in uses):
            return
        bases = base_detectors(context)
        obstacle = next(filter(None, (use.obstacle for use in uses)), None)
        if len({(use.path, use.name) for use in uses}) > 1:
            obstacle = "the project has several, and a detector can have only one train_step"
        elif not bases or any("train_step" in info.methods for info in detectors(context)):
            obstacle = "no base detector without a train_step was found"
        if obstacle or len(bases) > 1:
            message = f"the batch processor stays: {obstacle or 'there are several base detectors'}"
            fix = "mmcv 1.7 still accepts it; to go further, make it the detector's train_step"
            for use in uses:
                context.report(Safety.REVIEW, use.caller, use.line, message, fix)
            return
        processor, base = uses[0], bases[0]
        context.edit(base.file.path, partial(processor.add_to, base.name, context))
        if all("train_step" in one.methods for one in base_detectors(context)):
            for path in sorted({processor.path, *(use.caller for use in uses)}):
                context.edit(path, partial(_stop_using, processor, base.file.name, context))


def _stop_using(processor: BatchProcessor, home: str, context: Context, file: PythonFile) -> None:
    for call in file.calls(*OLD_RUNNER, "mmcv.runner.EpochBasedRunner"):
        if keyword(call, "batch_processor", 1):
            with file.edit_call(call) as edit:
                is_old = file.qualified(call.func) in OLD_RUNNER
                rest = ("log_level", "logger", "meta") if is_old else ("logger", "meta")
                edit.name_positionals(("batch_processor", "optimizer", "work_dir", *rest), start=1)
                edit.remove("batch_processor")
    for call in file.calls("mmcv.parallel.MMDataParallel"):
        devices = keyword(call, "device_ids", 1)
        if trains(file, call, context) and len(getattr(devices, "elts", ())) != 1:
            message = "one process now trains on one GPU only: --gpus above 1 is refused"
            fix = "train on several GPUs with the distributed launcher (tools/dist_train.sh)"
            context.report(Safety.REVIEW, file.path, call, message, fix)
    if file.path == processor.path:
        processor.remove_from(file, home, context)
