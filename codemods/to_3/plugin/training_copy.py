import ast

from codemods.shared.layout import Layout
from codemods.shared.support import add_support
from codemods.to_3.plugin.removing import retire
from codemods.to_3.plugin_code import PLUGIN, old_files
from migrate.api import Codemod, Context, Example, PythonFile, Safety, dotted, last_name

#: What setting up mmcv's runner takes, in any release, with or without apex.
_SET_UP = """
    get_root_logger build_dataloader build_dataset build_optimizer build_runner build_from_cfg
    build_dp build_ddp MMDataParallel MMDistributedDataParallel EpochBasedRunner OptimizerHook
    Fp16OptimizerHook DistSamplerSeedHook eval_hook register_hook register_training_hooks resume
    load_checkpoint run replace_ImageToTensor compat_cfg auto_scale_lr find_latest_checkpoint
    initialize modules cuda current_device warning warn info get pop copy isinstance hasattr len
    type dict int
    """
_STOCK_PARAMETERS = ["model", "dataset", "cfg", "distributed", "validate", "timestamp", "meta"]
_COPY = """
    from mmcv.runner import build_runner


    def train_detector(model, dataset, cfg):
        runner = build_runner(cfg.runner)
        runner.{}()
    """
_SCRIPT = "from {} import train_detector\n\ntrain_detector(model, datasets, cfg)\n"


def training_functions(file: PythonFile) -> list[ast.FunctionDef]:
    """The functions that set up one of mmcv's runners."""
    makers = ("build_runner", "EpochBasedRunner", "IterBasedRunner", "Runner")
    calls = [
        c for c in file.calls_named(*makers) if (file.qualified(c.func) or "").startswith("mmcv")
    ]
    functions = (file.enclosing(call, ast.FunctionDef) for call in calls)
    return list(dict.fromkeys(filter(None, functions)))


def additions(file: PythonFile, function: ast.FunctionDef) -> list[tuple[ast.stmt | ast.expr, str]]:
    """What a training function does beyond mmdet's own."""
    found: list[tuple[ast.stmt | ast.expr, str]] = []
    names = [one.arg for one in function.args.args]
    if names != _STOCK_PARAMETERS[: max(len(names), 3)]:
        found.append((function, "takes other arguments than mmdet's"))
    for call in file.nodes(ast.Call, function):
        name, source = last_name(call.func), file.qualified(call.func) or "mm"
        if name not in _SET_UP.split() or not source.startswith(
            ("mm", "torch", "apex", "warnings")
        ):
            if name not in ("auto_scale_lr", "get_root_logger"):
                found.append((call, f"calls {name}"))
        elif any(
            k.arg == "find_unused_parameters" and isinstance(k.value, ast.Constant)
            for k in call.keywords
        ):
            found.append((call, "sets find_unused_parameters"))
    for use in file.nodes(ast.Attribute, function):
        is_usual = (dotted(use) or "").startswith("cfg.") or use.attr in (
            "timestamp",
            "fp16_enabled",
        )
        if isinstance(use.ctx, ast.Store) and not is_usual:
            found.append((use, f"sets {use.attr}"))
    return found


class TrainingCopy(Codemod):
    """Replace a project's copy of `train_detector` that adds nothing but apex.

    Its callers get the support module's, which hands their model and dataset to mmengine's
    `Runner`. A copy with additions of its own is kept, by carrying.
    """

    id = "training-copy"
    version = "3.0"
    shapes = PLUGIN
    safety = Safety.REVIEW
    examples = (
        Example(
            _SCRIPT.format("own.training"),
            _SCRIPT.format("mmdet_compat.training"),
            path="train.py",
            given={"own/training.py": _COPY.format("run")},
            then={"own/training.py": None},
            findings=(Safety.REVIEW,),
        ),
        Example(_COPY.format("distil"), path="training.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files("unner"):
            if not context.selected(file.path) or file.path not in context.scan.fact(old_files):
                continue
            for function in training_functions(file):
                if not additions(file, function):
                    message = f"{function.name} is removed: it only set up mmcv's runner"
                    fix = "compare it with mmdet_compat/training.py, which its callers use now"
                    context.report(Safety.REVIEW, file.path, function, message, fix)
                    _replace(context, file, function.name)


def _replace(context: Context, source: PythonFile, name: str) -> None:
    new, layout = f"{add_support(context, 'training')}.train_detector", Layout(context)

    def repoint(file: PythonFile) -> None:
        for alias, imported in file.imported():
            is_own = layout.path_of(imported, file.path) and not imported.startswith("mmdet_compat")
            if alias.name == name and is_own and file.calls_named(alias.asname or name):
                file.move_import(alias, new)

    def use_new(file: PythonFile) -> None:
        for call in file.calls_named(name):
            file.replace(call.func, file.require(new))

    for path in context.code_paths(name):
        context.edit(path, repoint)
    calls_itself = bool(source.calls_named(name))
    retire(context, source.path, {name})
    if calls_itself:
        context.edit(source.path, use_new)
