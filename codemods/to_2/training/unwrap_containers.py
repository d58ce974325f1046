"""DataContainers at the model's boundary."""

import ast

from codemods.shared.support import is_support, use_support
from codemods.to_2.training.detectors import detectors
from codemods.to_2.training.training_code import is_current_gpu
from migrate.api import Codemod, Context, Example, PythonFile, Shape, keyword, last_name

ENTRY_POINTS = ("forward", "train_step", "val_step")
SCATTER = ("mmcv.parallel.scatter", "mmcv.parallel.scatter_gather.scatter")


class UnwrapContainers(Codemod):
    """Unwrap DataContainers wherever a detector is called.

    The parallel wrappers unwrap only when they have a GPU to scatter to. Otherwise the first
    convolution fails with "got (DataContainer, ...)". Unwrapping in the detector's own entry points
    covers training, validation, test and inference, and keeps the wrapper's gradient sync, which
    calling `.module` would silently lose. Data that is already unwrapped passes through.
    """

    id = "unwrap-containers"
    version = "2.x"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            """
            from torch import nn

            class BaseDetector(nn.Module):
                @auto_fp16()
                def forward(self, img, **kwargs): ...
                def forward_train(self, img): ...
            """,
            """
            from torch import nn

            from mmdet.compat.unwrapping import unwraps_containers

            class BaseDetector(nn.Module):
                @unwraps_containers
                @auto_fp16()
                def forward(self, img, **kwargs): ...
                def forward_train(self, img): ...
            """,
        ),
        Example(
            """
            from mmcv.parallel import collate, scatter

            data = scatter(collate([data]), [device])[0]
            """,
            """
            from mmcv.parallel import collate

            from mmdet.compat.unwrapping import unwrap

            data = unwrap(collate([data]), device)
            """,
        ),
        Example("class Head(nn.Module):\n    def forward(self, x): ...\n"),
    )

    def run(self, context: Context) -> None:
        found = {(info.file.path, info.name) for info in detectors(context)}
        for path in sorted({*context.code_paths("scatter"), *(path for path, _ in found)}):
            if context.selected(path) and not is_support(context, path):
                context.edit(path, lambda file: self._visit(file, found, context))

    def _visit(self, file: PythonFile, found: set[tuple[str, str]], context: Context) -> None:
        for method in file.nodes(ast.FunctionDef):
            owner = file.path, getattr(file.parent(method), "name", "")
            done = "unwraps_containers" in map(last_name, method.decorator_list)
            if method.name in ENTRY_POINTS and owner in found and not done:
                decorator = use_support(context, file, "unwrapping.unwraps_containers")
                start = file.line_start(file.first_line(method))
                file.splice(start, start, f"{file.indent(method)}@{decorator}\n")
        for call in file.calls(*SCATTER):
            first = file.parent(call)
            if not isinstance(first, ast.Subscript) or file.code(first.slice) != "0":
                continue
            devices = getattr(keyword(call, "target_gpus", 1), "elts", [])
            if len(devices) != 1:
                continue
            device = file.code(devices[0])
            if is_current_gpu(file, devices[0]):
                device = f"{use_support(context, file, 'devices.default_device')}()"
            function = use_support(context, file, "unwrapping.unwrap")
            arguments = [file.code(call.args[0]), *([] if device == "-1" else [device])]
            room = file.style.width - first.col_offset
            file.replace(first, file.style.bracketed(function, arguments, file.indent(first), room))
