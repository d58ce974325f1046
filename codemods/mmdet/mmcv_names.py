"""What became of each mmcv 1.7 name. scripts/mmcv_names.py writes the table behind this."""

import json
from functools import cache
from importlib.resources import files

SUPPORT_MODULES = {
    "containers": "DataContainer collate scatter scatter_kwargs",
    "fp16": "auto_fp16 force_fp32 wrap_fp16_model cast_tensor_type",
    "registry": "Registry obj_from_dict",
    "logs": "get_logger print_log logger_initialized",
    "checkpoints": "load_checkpoint load_state_dict save_checkpoint",
    "gradients": "allreduce_grads allreduce_params",
    "adapter": "MMDataParallel MMDistributedDataParallel",
    "hooks": "HOOKS Hook OptimizerHook Fp16OptimizerHook EMAHook "
    "GradientCumulativeOptimizerHook GradientCumulativeFp16OptimizerHook",
    "eval_hooks": "EvalHook DistEvalHook single_gpu_test multi_gpu_test",
    "lr_hooks": "LrUpdaterHook StepLrUpdaterHook PolyLrUpdaterHook CosineAnnealingLrUpdaterHook "
    "annealing_cos annealing_linear",
    "log_buffer": "LogBuffer",
    "logger_hooks": "LoggerHook",
    "host": "get_host_info get_time_str",
    "optimizers": "OPTIMIZERS OPTIMIZER_BUILDERS DefaultOptimizerConstructor build_optimizer "
    "build_optimizer_constructor",
    "runner": "RUNNERS BaseRunner EpochBasedRunner IterBasedRunner build_runner",
}
SUPPORTED = {
    name: f"{module}.{name}" for module, names in SUPPORT_MODULES.items() for name in names.split()
} | {"Runner": "runner.EpochBasedRunner"}
"""Names without a successor, or whose successor behaves differently, as `module.name`."""


@cache
def _table() -> tuple[frozenset[str], dict[str, list[str | None]]]:
    table = json.loads(files(__package__).joinpath("mmcv_names.json").read_text("utf-8"))
    return frozenset(table["removed_modules"]), table["names"]


def is_removed_module(qualified: str) -> bool:
    """`mmcv.parallel.collate` is also a module, but what its package offers is the function."""
    return qualified in _table()[0] and qualified != "mmcv.parallel.collate"


def is_missing(qualified: str) -> bool:
    """Whether this is a function, class or constant that mmcv 2 does not have in that place."""
    removed, names = _table()
    module, _, name = qualified.rpartition(".")
    gone = module in removed or module in names.get(name, [None])[1:]
    return gone and not is_removed_module(qualified)


def successor(qualified: str) -> str | None:
    """The name in mmengine or mmcv 2 that stands for a missing one, if there is any."""
    return _table()[1].get(qualified.rpartition(".")[2], [None])[0]
