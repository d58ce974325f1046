import ast
from functools import partial

from codemods.mmdet.imports import imports_from
from codemods.mmdet.moved_keys import DATASET_KEYS, SPLITS
from codemods.shared.config_uses import Access, accesses
from codemods.shared.pruning import prune
from codemods.shared.support import use_support
from codemods.to_3.config_reads import follow_moved_keys
from codemods.to_3.old_spellings import drop_old_spellings
from codemods.to_3.plugin_code import PLUGIN, is_native
from codemods.to_3.resume_flag import split_resume_from
from codemods.to_3.scripts.config_edits import spell_out_aliases, unroll_loops
from codemods.to_3.scripts.replay import follow_reads, replay_edits
from codemods.to_3.scripts.script_configs import report_outside_configs
from codemods.to_3.scripts.written_data import convert_written_data
from migrate.api import Codemod, Context, Example, PythonFile, Safety, dotted

_IDLE_CALLS = ("rfnext_init_model", "setup_multi_processes")


class ScriptSettings(Codemod):
    """Make a plugin's scripts read and set the config at its 3.x keys.

    Edits are replayed on the config, so one that has side effects in 3.x gets those too.
    The script keeps its flags, its imports and whatever its authors added. Code that only served
    old spellings goes, and overrides from `--cfg-options` follow the keys that moved.
    """

    id = "script-settings"
    version = "3.0"
    shapes = PLUGIN
    examples = (
        Example(
            """
            from mmdet.datasets import replace_ImageToTensor

            cfg.model.pretrained = None
            cfg.data.test.img_prefix = 'night/'
            if batch > 1:
                cfg.data.test.pipeline = replace_ImageToTensor(cfg.data.test.pipeline)
            cfg.optimizer.lr /= 2
            """,
            """
            from mmdet_compat.inference import skip_pretrained

            skip_pretrained(cfg.model)
            cfg.test_dataloader.dataset.data_prefix.img = 'night/'
            cfg.optim_wrapper.optimizer.lr /= 2
            """,
            path="test.py",
        ),
        Example(
            """
            from mmdet.datasets import build_dataset

            build_dataset(dict(type='CocoDataset', img_prefix=folder, test_mode=True))
            """,
            """
            from mmdet.datasets import build_dataset

            build_dataset(dict(
                type='CocoDataset', data_prefix=dict(img=folder), test_mode=True))
            """,
            path="test.py",
        ),
        Example(
            "import mmdet\nfor one in cfg.data.train.pipeline:\n    one['p'] = 1\n",
            "import mmdet\nfor one in cfg.train_dataloader.dataset.pipeline:\n    one['p'] = 1\n",
            path="train.py",
            findings=(Safety.MANUAL,),
        ),
        Example("import mmdet\n\nprint(cfg.work_dir)\n", path="test.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files("cfg", "config", "Config", "mmdet"):
            if not context.selected(file.path) or not is_native(context, file):
                continue
            if imports_from(file, "mmdet", "mmcv", "mmdet_compat"):
                context.edit(file.path, _drop_idle_code)
                for rewrite in (
                    report_outside_configs,
                    drop_old_spellings,
                    unroll_loops,
                    spell_out_aliases,
                    convert_written_data,
                    follow_reads,
                    replay_edits,
                    _plugin_keys,
                    split_resume_from,
                    follow_moved_keys,
                ):
                    context.edit(file.path, partial(rewrite, context=context))


def _drop_idle_code(file: PythonFile) -> None:
    """The runner does these now, and 3.x batches test images whatever the pipeline ends in."""
    calls = file.calls_named("replace_ImageToTensor", *_IDLE_CALLS)
    doomed = [
        file.statement(c) for c in calls if (file.qualified(c.func) or "").startswith("mmdet.")
    ]
    gone = prune(file, [one for one in doomed if isinstance(one, ast.Expr) or _reassigns(one)])
    for call in file.calls_named("replace_ImageToTensor"):
        if call not in gone and call.args:
            file.replace(call, file.code(call.args[0]))


def _reassigns(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([target], ast.Call(args=[source])):
            return ast.unparse(target) == ast.unparse(source)
    return False


def _plugin_keys(file: PythonFile, context: Context) -> None:
    for access in accesses(file, context):
        last, path = access.steps[-1], access.path
        statement = file.statement(last.node)
        if path == ("model", "pretrained") and last.is_stored:
            _pretrained(file, context, access, statement)
        elif (
            path[0] == "data"
            and len(path) > 2
            and path[-1] in ("img_prefix", "classes", "ann_file")
        ):
            _dataset_key(file, context, access, statement)
        elif path[0] == "data" and _sets_unconverted(access):
            message = (
                "this sets a dataset or its pipeline to a value that is known only at run time"
            )
            fix = "give it mmdet 3's keys and steps, as in the migrated config"
            context.report(Safety.MANUAL, file.path, last.node, message, fix)
        elif path[0] == "data" and "pipeline" in path and _picks_steps(file, last.node):
            message = "this picks a step of the pipeline, and the steps have changed"
            context.report(
                Safety.MANUAL, file.path, last.node, message, "check it against the new pipeline"
            )


def _picks_steps(file: PythonFile, pipeline: ast.expr) -> bool:
    """By position or in a loop. Leaving out the first step, which loads, means what it meant."""
    above = file.parent(pipeline)
    if isinstance(above, ast.Subscript):
        return ast.unparse(above.slice) not in ("0", "1:")
    if isinstance(above, ast.Call) and dotted(above.func) == "enumerate":
        above = file.parent(above)
    return isinstance(above, ast.For | ast.comprehension)


def _sets_unconverted(access: Access) -> bool:
    """What could be converted has been; this is what the replay left."""
    *_, above, key = ("", *access.path)
    if above == "pipeline":
        return key in ("append", "insert", "extend", "pop", "remove")
    is_section = key in ("pipeline", "dataset", "datasets") or (above == "data" and key in SPLITS)
    return is_section and access.steps[-1].is_stored


def _pretrained(file: PythonFile, context: Context, access: Access, statement: ast.stmt) -> None:
    if not isinstance(statement, ast.Assign) or ast.unparse(statement.value) != "None":
        fix = "set `model.backbone.init_cfg`, or `model.backbone.pretrained` for your own backbone"
        context.report(
            Safety.MANUAL, file.path, statement, "3.x detectors reject `pretrained`", fix
        )
        return
    guard = file.parent(statement)
    if isinstance(guard, ast.If) and _names(guard.test, "pretrained") and len(guard.body) == 1:
        statement = guard if _names(guard, "init_cfg") or not guard.orelse else statement
    skip = use_support(context, file, "inference.skip_pretrained")
    file.replace_statement(statement, f"{skip}({file.code(access.steps[0].node)})")


def _names(code: ast.AST, key: str) -> bool:
    return any(key in (getattr(n, "attr", None), getattr(n, "value", None)) for n in ast.walk(code))


def _dataset_key(file: PythonFile, context: Context, access: Access, statement: ast.stmt) -> None:
    last, key, split = access.steps[-1], access.path[-1], access.path[1]
    holder = file.code(access.steps[-2].node)
    if not isinstance(statement, ast.Assign) or statement.targets != [last.node]:
        if key in DATASET_KEYS and not last.is_stored and not last.is_test and not last.method:
            file.replace(last.node, f"{holder}.{DATASET_KEYS[key]}")
        elif key == "classes":
            fix = "use `metainfo.classes`"
            context.report(Safety.MANUAL, file.path, last.node, "datasets have no `classes`", fix)
    elif key in DATASET_KEYS:
        section, name = DATASET_KEYS[key].split(".")
        file.replace(statement, f"{holder}.{section} = dict({name}={file.code(statement.value)})")
    elif split == "val":
        message = "`val_evaluator` has its own `ann_file`, which this does not change"
        context.report(Safety.MANUAL, file.path, statement, message, "set that too, if it has one")
