"""What a fork's own optimizer hooks and runners do, as far as their source shows."""

import ast

from migrate.api import ClassInfo, Context, last_name

RUNNERS = ("Runner", "BaseRunner", "EpochBasedRunner", "IterBasedRunner")
STOCK_OPTIMIZER_HOOKS = (
    *("OptimizerHook", "Fp16OptimizerHook"),
    *("GradientCumulativeOptimizerHook", "GradientCumulativeFp16OptimizerHook"),
)
# All that the usual DistOptimizerHook calls, with or without apex. OptimWrapper does the same.
ROUTINE_CALLS = {
    *("zero_grad", "backward", "step", "clip_grads", "parameters", "allreduce_grads"),
    *("every_n_iters", "scale_loss", "update", "float"),
}
ROUTINE_CONDITIONS = {"grad_clip", "grad_norm", "use_fp16", "update_interval", "distributed"}


def own_class(context: Context, name: str) -> ClassInfo | None:
    return next(
        (one for one in context.classes.named(name) if "/compat/" not in one.file.path), None
    )


def only_updates(context: Context, name: str) -> bool:
    """Whether an optimizer hook does nothing that `optim_wrapper` cannot."""
    if name in STOCK_OPTIMIZER_HOOKS:
        return True
    info = own_class(context, name)
    if info is None or not context.classes.inherits(info, *STOCK_OPTIMIZER_HOOKS):
        return False
    lineage = [one for one in context.classes.lineage(info) if "/compat/" not in one.file.path]
    methods = [m for one in lineage for key, m in one.methods.items() if key != "__init__"]
    return all(_is_routine(node) for method in methods for node in ast.walk(method))


def _is_routine(node: ast.AST) -> bool:
    match node:
        case ast.Call(function):
            return last_name(function) in ROUTINE_CALLS
        case ast.If(test):
            return any(last_name(part) in ROUTINE_CONDITIONS for part in ast.walk(test))
        case ast.AugAssign(value=value) | ast.BinOp(right=value):
            return last_name(value) == "update_interval"
    return not isinstance(node, ast.For | ast.While | ast.Try)


def is_apex_runner(info: ClassInfo) -> bool:
    """A copy of the stock runner whose only addition is to save and restore apex's state."""
    return set(info.methods) <= {"save_checkpoint", "resume"} and "amp" in info.file.code(info.node)
