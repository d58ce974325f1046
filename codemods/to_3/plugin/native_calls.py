import ast

from codemods.mmdet.imports import is_added
from codemods.shared.support import support_package, use_support
from codemods.to_3.plugin.support_uses import SupportCodemod, own_files, whole_configs
from migrate.api import Context, Example, PythonFile, keyword, last_name

_LOGGING = ("get_root_logger", "get_logger", "getLogger", "print_log")
_CONFIG = "model = dict(type='RetinaNet')\ntest_evaluator = dict(type='DatasetMetric')\n"
_SCRIPT = """
    from mmdet_compat.checkpoints import load_checkpoint
    from mmdet_compat.evaluation import evaluate
    from mmdet_compat.loops import single_gpu_test
    from mmdet_compat.root_logger import get_root_logger

    load_checkpoint(model, path, logger=get_root_logger())
    evaluate(cfg, dataset, single_gpu_test(model, loader{}), metric='mAP')
    """


class NativeCalls(SupportCodemod):
    """Call mmengine or the project itself where a support function would add nothing.

    The logger is mmengine's unless the project sets one up. So is `load_checkpoint`, unless a layer
    may look for weights under another name. A dataset that scores itself is asked directly, and a
    test loop that draws nothing does without the drawing code.
    """

    id = "native-calls"
    examples = (
        Example(
            _SCRIPT.format(""),
            """
            from mmengine.logging import MMLogger
            from mmengine.runner import load_checkpoint

            from mmdet_compat.loops import detect_all

            load_checkpoint(model, path, logger=MMLogger.get_current_instance())
            dataset.evaluate(detect_all(model, loader), metric='mAP')
            """,
            path="test.py",
            given={"configs/a.py": _CONFIG},
        ),
        Example(
            _SCRIPT.format(", show=True"),
            path="test.py",
            given={
                "configs/a.py": "model = dict(type='RetinaNet', backbone=dict(dcn=dict()))\n",
                "train.py": "get_root_logger(log_file='train.log')\n",
            },
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        package = support_package(context)
        for call in file.calls(f"{package}.root_logger.get_root_logger"):
            if not context.scan.fact(_sets_up_logging):
                logger = file.require("mmengine.logging.MMLogger")
                file.replace(call, f"{logger}.get_current_instance()")
        for call in file.calls(f"{package}.loops.single_gpu_test"):
            if (
                len(call.args) == 2
                and not call.keywords
                and ast.Starred not in map(type, call.args)
            ):
                file.replace(call.func, use_support(context, file, "loops.detect_all"))
        for call in file.calls(f"{package}.evaluation.evaluate"):
            if len(call.args) > 2 and context.once(_datasets_score_themselves):
                file.splice(
                    file.span(call)[0],
                    file.span(call.args[2])[0],
                    f"{file.code(call.args[1])}.evaluate(",
                )
        for alias, name in file.imported():
            if name == f"{package}.checkpoints.load_checkpoint" and _loads_plainly(file, context):
                file.move_import(alias, "mmengine.runner.load_checkpoint")


def _sets_up_logging(scan: Context) -> bool:
    calls = (call for file in own_files(scan) for call in file.calls_named(*_LOGGING))
    return any(call.args or call.keywords for call in calls)


def _datasets_score_themselves(context: Context) -> bool:
    keys = ("val_evaluator", "test_evaluator")
    kinds = {c.find(f"{key}.type") for c in whole_configs(context) for key in keys if key in c}
    return kinds == {"DatasetMetric"}


def _loads_plainly(file: PythonFile, context: Context) -> bool:
    """mmengine knows no logger by name that it has not made itself."""
    loggers = (keyword(call, "logger", 4) for call in file.calls_named("load_checkpoint"))
    is_named = any(isinstance(getattr(one, "value", None), str) for one in loggers)
    return not is_named and not context.scan.fact(_may_rename_weights)


def _may_rename_weights(scan: Context) -> bool:
    """Old deformable convolutions keep their offsets beside them, where mmengine does not look."""
    files = filter(None, map(scan.python, scan.matching("*.py")))
    words = (
        str(word).lower()
        for file in files
        if not is_added(file.path)
        for node in ast.walk(file.tree)
        if (word := _word(node))
    )
    models = [repr(one["model"]).lower() for one in whole_configs(scan)]
    marks = ("dcn", "deform", "_load_from_state_dict")
    return not models or any(mark in word for word in (*models, *words) for mark in marks)


def _word(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)):
            return text if " " not in text else None
        case ast.keyword(name) | ast.FunctionDef(name):
            return name
    return last_name(node) if isinstance(node, ast.Name | ast.Attribute) else None
