"""Which of a project's own optimizer hooks and runners mmengine can stand in for, apex included.

Whatever is not known to do the same as mmengine's update step is the project's own, and stays.
"""

import ast
import copy

from codemods.shared.support import is_support
from migrate.api import ClassInfo, Config, Context, Origin, PythonFile, Section, dotted

RUNNERS = ("Runner", "BaseRunner", "EpochBasedRunner", "IterBasedRunner")
MMCV_OPTIMIZER_HOOKS = (
    *("OptimizerHook", "Fp16OptimizerHook"),
    *("GradientCumulativeOptimizerHook", "GradientCumulativeFp16OptimizerHook"),
)

#: The arguments of a plain hook, each with the default that `optim_wrapper` has too.
_DEFAULTS = {"grad_clip": None, "update_interval": 1, "use_fp16": False}
_LOSS = "runner.outputs['loss']"
_STATEMENTS = {
    "runner.optimizer.zero_grad()": "zero",
    f"{_LOSS}.backward()": "backward",
    f"{_LOSS} /= self.update_interval": "divide",
    f"({_LOSS} / self.update_interval).backward()": "divide backward",
    "self.clip_grads(runner.model.parameters())": "clip",
    "runner.optimizer.step()": "step",
}
_CONDITIONS = {
    "self.grad_clip": "asked",
    "self.grad_clip is not None": "asked",
    "runner.iter % self.update_interval == 0": "first",
    "self.every_n_iters(runner, self.update_interval)": "last",
}
#: What `before_train_iter` and `after_train_iter` do in a hook that `optim_wrapper` can replace.
_PLAIN_UPDATES = (
    ("", "zero backward asked(clip) step"),
    ("", "backward asked(clip) step zero"),
    ("", "divide backward last(asked(clip) step zero)"),
    ("first(zero)", "divide backward last(asked(clip) step)"),
)
#: All of the runner that mmcv's `save_checkpoint` and `resume` use.
_CHECKPOINT_STATE = {
    *("epoch", "_epoch", "iter", "_iter", "_inner_iter", "meta", "model", "optimizer"),
    *("logger", "load_checkpoint"),
}


def own_class(context: Context, name: str) -> ClassInfo | None:
    """The class that a config means by this type: of several, one that is registered."""
    own = [one for one in context.classes.named(name) if not is_support(context, one.file.path)]
    return max(own, key=lambda one: bool(one.node.decorator_list), default=None)


def own_runners(context: Context) -> list[ClassInfo]:
    """The project's subclasses of mmcv's runners."""
    return [info for info in context.classes if is_own_runner(context, info)]


def is_own_runner(context: Context, info: ClassInfo) -> bool:
    bases = (base for base in context.classes.outside_bases(info) if base.startswith("mmcv."))
    is_runner = any(base.rpartition(".")[2] in RUNNERS for base in bases)
    return is_runner and not is_support(context, info.file.path)


def runner_overrides(context: Context) -> frozenset[str]:
    """The methods that any of the project's runners defines."""
    return frozenset(name for info in own_runners(context) for name in info.methods)


def is_plain_update(context: Context, info: ClassInfo) -> bool:
    """Whether this is an optimizer hook that only clips, accumulates, or scales the loss."""
    lineage = context.classes.lineage(info)
    own = [one for one in lineage if not is_support(context, one.file.path)]
    is_stock = all(context.origin(one.file.path, one.name) is Origin.STOCK for one in own)
    if is_stock and info.name == "Fp16OptimizerHook":  # mmdet had its own until 2.4
        return True
    parents = {base.rpartition(".")[2] for one in own for base in context.classes.bases(one)}
    if parents - {one.name for one in own} != {"OptimizerHook"}:
        return False
    methods = {name: (one.file, m) for one in own[::-1] for name, m in one.methods.items()}
    if "__init__" in methods and not _only_stores(methods.pop("__init__")[1]):
        return False
    steps = {name: _steps_of(*method) for name, method in methods.items()}
    update = steps.pop("before_train_iter", ""), steps.pop("after_train_iter", _PLAIN_UPDATES[0][1])
    return update in _PLAIN_UPDATES and steps in ({}, {"before_run": "zero"})


def as_mmcv_settings(config: Config) -> None:
    """Write the arguments of a plain hook as those of mmcv's own hooks."""
    section = config["optimizer_config"]
    for key in ("coalesce", "bucket_size_mb"):  # DistributedDataParallel reduces the gradients
        section.pop(key, None)
    if (steps := section.pop("update_interval", 1)) != 1:
        section.update(type="GradientCumulativeOptimizerHook", cumulative_iters=steps)
    if section.pop("use_fp16", False):
        config.put("fp16", Section(loss_scale="dynamic"), like=config.key("optimizer_config"))


def is_apex_runner(info: ClassInfo) -> bool:
    """A runner that only saves and resumes, and adds nothing to a checkpoint but apex's state."""
    file = info.file
    attributes = file.nodes(ast.Attribute, info.node)
    state = {one.attr for one in attributes if dotted(one.value) == "self"}
    return (
        set(info.methods) <= {"save_checkpoint", "resume"}
        and state <= _CHECKPOINT_STATE
        and any(is_apex(file, one) for one in attributes)
    )


def is_apex(file: PythonFile, node: ast.AST, function: str = "") -> bool:
    """Whether `node` is a name in `apex.amp`, or that particular function."""
    # Authors who never use it often delete only the import.
    name = (file.qualified(node) if file.scope_of(node) else dotted(node)) or ""
    return name == f"apex.amp.{function}" if function else name.startswith("apex.amp.")


def _only_stores(constructor: ast.FunctionDef) -> bool:
    arguments = constructor.args
    defaults = zip(arguments.args[::-1], arguments.defaults[::-1], strict=False)
    if any(ast.unparse(v) != repr(_DEFAULTS[a.arg]) for a, v in defaults if a.arg in _DEFAULTS):
        return False
    for statement in constructor.body:
        match statement:
            case ast.Assign([ast.Attribute(ast.Name("self"), key)], ast.Name(name)) if key == name:
                pass
            case ast.Expr(ast.Call(ast.Attribute(_, "__init__"), given, named)):
                passed = [*map(ast.unparse, given), *map(ast.unparse, named)]
                if not set(passed) <= {"grad_clip", "grad_clip=grad_clip", "*args", "**kwargs"}:
                    return False
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("warnings"), "warn"))):
                pass
            case _ if not _is_idle(statement):
                return False
    return True


def _is_idle(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom)


def _steps_of(file: PythonFile, method: ast.FunctionDef) -> str:
    """A method in the words of `_STATEMENTS` and `_CONDITIONS`, with `?` for anything else."""
    values: dict[str, ast.expr] = {one.arg: ast.Name("runner") for one in method.args.args[1:]}

    class Inline(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    def inlined(node: ast.expr | ast.stmt) -> ast.expr:
        return Inline().visit(copy.deepcopy(node))

    def block(statements: list[ast.stmt], with_apex: bool = False) -> str:
        return " ".join(filter(None, (word(one, with_apex) for one in statements)))

    def word(statement: ast.stmt, with_apex: bool) -> str:
        match statement:
            case ast.Assign([ast.Name(name)], value) if not file.nodes(ast.Call, value):
                if statement in method.body:
                    values[name] = inlined(value)
                    return ""
            case ast.With([ast.withitem(ast.Call(function, [loss, *_]), ast.Name(name))], body):
                if with_apex and is_apex(file, function, "scale_loss"):
                    values[name] = inlined(loss)
                    return block(body)
            case ast.If(test, body, orelse) if dotted(test) == "self.use_fp16":
                return plain if (plain := block(orelse)) == block(body, with_apex=True) else "?"
            case ast.If(test, body, []):
                return f"{_CONDITIONS.get(ast.unparse(inlined(test)), '?')}({block(body)})"
        return "" if _is_idle(statement) else _STATEMENTS.get(ast.unparse(inlined(statement)), "?")

    return block(method.body)
