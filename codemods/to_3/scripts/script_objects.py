import ast

from codemods.shared.config_uses import config_in_reach
from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN, is_native
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, dotted, last_name

_META = {"CLASSES": "classes", "PALETTE": "palette"}
_SECTIONS = dict(model="dataset_meta", dataset="metainfo")
_MODEL_MAKERS = ("init_detector", "build_detector", "MMDataParallel", "MMDistributedDataParallel")
_BATCH_KEYS = ("img", "img_metas", "gt_bboxes", "gt_labels", "gt_masks")


class ScriptObjects(PythonCodemod):
    """Follow what scripts ask of a model, a dataset or a batch.

    `model.CLASSES` is `model.dataset_meta['classes']` and `dataset.CLASSES` is in `metainfo`.
    `show_result`, `evaluate` and `format_results` are no longer methods; support functions take
    the same results. A script that builds parts itself sets mmdet's scope first, and calls
    `init_weights()` if it relied on the constructor.
    """

    id = "script-objects"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("CLASSES", "PALETTE", "mmdet")
    examples = (
        Example(
            """
            from mmdet.apis import init_detector

            model = init_detector(config, checkpoint)
            print(hasattr(model, 'CLASSES'), model.CLASSES)
            model.show_result(image, result, out_file='a.png')
            """,
            """
            from mmdet.apis import init_detector

            from mmdet_compat.inference import show_result

            model = init_detector(config, checkpoint)
            print(hasattr(model, 'dataset_meta'), model.dataset_meta['classes'])
            show_result(model, image, result, out_file='a.png')
            """,
            path="demo.py",
        ),
        Example(
            """
            from mmdet.datasets import build_dataloader

            for batch in build_dataloader(dataset, 2, 2):
                print(batch['img'])
            """,
            path="browse.py",
            findings=(Safety.MANUAL,),
        ),
        Example("class Names:\n    CLASSES = ()\n\n\nprint(Names.CLASSES)\n", path="names.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not is_native(context, file):
            return
        for use in file.nodes(ast.Attribute):
            if use.attr in _META:
                _class_names(file, context, use)
        for test in file.calls_named("hasattr", "getattr"):
            _class_names_test(file, test)
        if not file.imports_from("mmdet", "mmdet_compat"):
            return
        own = {node.name for node in file.nodes(ast.FunctionDef)}
        for call in file.calls_named("show_result", "evaluate", "format_results"):
            if isinstance(call.func, ast.Attribute) and call.func.attr not in own:
                _as_function(file, context, call, call.func)
        _initialise(file)
        _set_scope(file)
        _batch_reads(file, context)


def _kind(file: PythonFile, holder: ast.expr) -> str | None:
    """Whether an expression is a `model` or a `dataset`, by what made it or else by its name."""
    while isinstance(holder, ast.Subscript) or (
        last_name(holder) == "module" and isinstance(holder, ast.Attribute)
    ):
        holder = holder.value
    makers = {
        last_name(one.value.func)
        for one in file.nodes(ast.Assign)
        if isinstance(one.value, ast.Call) and dotted(one.targets[0]) == (dotted(holder) or "")
    }
    name = (last_name(holder) or "").lower()
    if makers & {*_MODEL_MAKERS} or "model" in name or "detector" in name:
        return "model"
    return "dataset" if "build_dataset" in makers or "dataset" in name else None


def _class_names(file: PythonFile, context: Context, use: ast.Attribute) -> None:
    holder, key, statement = file.code(use.value), _META[use.attr], file.statement(use)
    source = file.qualified(use.value) or ""
    if holder in ("self", "cls") or (source and not source.endswith("Dataset")):
        return
    kind = "class" if source else _kind(file, use.value)
    is_stored = isinstance(use.ctx, ast.Store)
    if kind == "model" and is_stored and key == "classes" and isinstance(statement, ast.Assign):
        file.replace(use, f"{holder}.dataset_meta")
        start, end = file.span(statement.value)
        file.splice(start, start, "dict(classes=")
        file.splice(end, end, ")")
    elif kind == "model" or (kind and not is_stored):
        section = _SECTIONS.get(kind, "METAINFO")
        is_own_class = (
            kind == "class"
            and not source.startswith("mmdet")
            and not _has_metainfo(context, source)
        )
        if not is_own_class:
            file.replace(use, holder + file.style.adapt(f".{section}['{key}']"))
    elif file.imports_from("mmdet", "mmdet_compat") and kind != "class":
        message = f"mmdet 3's models and datasets have no {use.attr}"
        fix = f"use `dataset_meta['{key}']` of a model, or `metainfo['{key}']` of a dataset"
        context.report(Safety.MANUAL, file.path, use, message, fix)


def _class_names_test(file: PythonFile, test: ast.Call) -> None:
    match test.args:
        case [holder, ast.Constant("CLASSES") as name, *_] if kind := _kind(file, holder):
            section = _SECTIONS[kind]
            if last_name(test.func) == "hasattr":
                file.replace(name, file.style.adapt(repr(section)))
            elif len(test.args) == 3:
                lookup = f"getattr({file.code(holder)}, '{section}', {{}}).get('classes', "
                file.replace(test, f"{file.style.adapt(lookup)}{file.code(test.args[2])})")


def _has_metainfo(context: Context, qualified: str) -> bool:
    found = context.classes.named(qualified.rpartition(".")[2])
    return any("METAINFO" in one.file.bindings(one.node) for one in found)


def _as_function(file: PythonFile, context: Context, call: ast.Call, method: ast.Attribute) -> None:
    leading = [file.code(method.value)]
    if method.attr == "show_result":
        if dotted(method.value) == "self" or isinstance(method.value, ast.Call):
            return
        function = "inference.show_result"
    elif _kind(file, method.value) != "dataset":
        return
    elif cfg := config_in_reach(file, context, call):
        function, leading = f"evaluation.{method.attr}", [cfg, *leading]
    else:
        fix = f"call `mmdet_compat.evaluation.{method.attr}(cfg, dataset, results)`"
        use_support(context, PythonFile(file.path, "", ""), f"evaluation.{method.attr}")
        context.report(Safety.MANUAL, file.path, call, f"datasets have no {method.attr}", fix)
        return
    with file.edit_call(call) as edit:
        edit.rename(use_support(context, file, function))
        for position, code in enumerate(leading):
            edit.insert(position, code)


def _initialise(file: PythonFile) -> None:
    """Up to 2.11, building a detector also initialised it, so scripts did not."""
    trains = file.calls_named("train_detector", "backward")
    is_due = trains and not file.calls_named("init_weights")
    for call in file.calls_named("build_detector") if is_due else ():
        if isinstance(statement := file.parent(call), ast.Assign):
            file.insert_after(statement, f"{file.code(statement.targets[0])}.init_weights()")


def _set_scope(file: PythonFile) -> None:
    """Outside the scope "mmdet", mmengine builds mmcv's transforms of the same names."""
    builders = file.calls_named("build_detector", "build_dataset", "Compose")
    builders = [call for call in builders if (file.qualified(call.func) or "").startswith("mmdet.")]
    done = {file.enclosing(c, ast.FunctionDef) for c in file.calls_named("init_default_scope")}
    for call in builders:
        function = file.enclosing(call, ast.FunctionDef)
        if function not in done and not file.enclosing(call, ast.ClassDef):
            done.add(function)
            body = (function or file.tree).body
            first = next(one for one in (call, *file.ancestors(call)) if one in body)
            assert isinstance(first, ast.stmt)
            start = file.require("mmengine.registry.init_default_scope")
            file.insert_before(first, f"{start}('mmdet')")


def _batch_reads(file: PythonFile, context: Context) -> None:
    if not file.calls_named("build_dataloader", "build_dataset", "Compose"):
        return
    for item in file.nodes(ast.Subscript):
        key = item.slice.value if isinstance(item.slice, ast.Constant) else None
        if key in _BATCH_KEYS and file.enclosing(item, ast.ClassDef) is None:
            fix = "read `inputs` (not yet normalised) and `data_samples`"
            context.report(Safety.MANUAL, file.path, item, f"a batch has no {key!r} now", fix)
