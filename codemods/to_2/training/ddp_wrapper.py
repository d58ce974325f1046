"""The distributed wrapper, which became torch's DistributedDataParallel in mmcv 0.3."""

import ast

from codemods.shared.config_uses import config_in_reach
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from codemods.to_2.training.training_code import (
    DISTRIBUTED_WRAPPER,
    FIND_UNUSED,
    is_current_gpu,
    trains,
)
from migrate.api import Context, Example, PythonFile, Safety, Shape, keyword


class DdpWrapper(OwnCodeCodemod):
    """Give the distributed wrapper `device_ids` and the config's `find_unused_parameters`.

    Without `device_ids` it does not scatter, or wants all tensors on the first GPU. Buffers are not
    broadcast at each step, as they never were.
    """

    id = "ddp-wrapper"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("MMDistributedDataParallel",)
    examples = (
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def train(model, cfg):
                model = MMDistributedDataParallel(model)
                Runner(model, work_dir=cfg.work_dir)
            """,
            """
            from mmcv.parallel import MMDistributedDataParallel

            from mmdet.compat.devices import device_ids

            def train(model, cfg):
                model = MMDistributedDataParallel(
                    model,
                    device_ids=device_ids(),
                    broadcast_buffers=False,
                    find_unused_parameters=cfg.get('find_unused_parameters', False))
                Runner(model, work_dir=cfg.work_dir)
            """,
        ),
        Example(
            """
            from mmcv.parallel import MMDistributedDataParallel

            def test(model, cfg):
                return MMDistributedDataParallel(model, device_ids=cfg.gpu_ids)
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls(*DISTRIBUTED_WRAPPER):
            if any(one.arg is None for one in call.keywords):
                continue
            ids = keyword(call, "device_ids", 1)
            changes = {}
            listed = getattr(ids, "elts", [])
            if not ids or (len(listed) == 1 and is_current_gpu(file, listed[0])):
                changes["device_ids"] = f"{use_support(context, file, 'devices.device_ids')}()"
            if not ids:
                changes["broadcast_buffers"] = "False"
            flag = keyword(call, FIND_UNUSED)
            if trains(file, call, context) and (not flag or getattr(flag, "value", None) is False):
                changes[FIND_UNUSED] = self._flag(file, call, context)
            if changes:
                with file.edit_call(call) as edit:
                    for name, code in changes.items():
                        edit.set(name, code, 1 if name == "device_ids" else None)

    def _flag(self, file: PythonFile, call: ast.Call, context: Context) -> str:
        if config := config_in_reach(file, context, call):
            return file.style.adapt(f"{config}.get('{FIND_UNUSED}', False)")
        message = (
            f"no config is in reach here, so {FIND_UNUSED} is always on; it costs time each step"
        )
        fix = "pass False if every parameter gets a gradient in every step"
        context.report(Safety.REVIEW, file.path, call, message, fix)
        return "True"
