import ast

from codemods.mmdet.imports import imports_from
from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN, is_native, self_uses
from codemods.to_3.scripts.initialising import initialise_built_models
from codemods.to_3.scripts.variables import Kind, config_near, kind_of
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, dotted, last_name

_META = {"CLASSES": "classes", "PALETTE": "palette"}
_SECTIONS = dict(model="dataset_meta", dataset="metainfo")
_ANNOTATIONS = ("get_ann_info", "get_cat_ids", "data_infos", "img_ids", "img_prefix", "coco")


class ScriptObjects(PythonCodemod):
    """Follow what scripts ask of a model or a dataset.

    `model.CLASSES` is `model.dataset_meta['classes']` and `dataset.CLASSES` is in `metainfo`.
    `show_result`, `evaluate`, `get_ann_info` and the like are gone; support functions give the
    same answers. A script that builds parts itself sets mmdet's scope first, and calls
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
            from mmdet.datasets import build_dataset

            photos = build_dataset(cfg.data.train).dataset
            print(f'{photos.CLASSES}', photos.get_ann_info(0))
            """,
            """
            from mmengine.registry import init_default_scope

            from mmdet.datasets import build_dataset

            from mmdet_compat.annotations import get_ann_info

            init_default_scope('mmdet')
            photos = build_dataset(cfg.data.train).dataset
            print(f'{photos.metainfo["classes"]}', get_ann_info(photos, 0))
            """,
            path="count.py",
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
        if not imports_from(file, "mmdet", "mmdet_compat"):
            return
        own = {node.name for node in file.nodes(ast.FunctionDef)}
        for call in file.calls_named("show_result", "evaluate", "format_results"):
            if isinstance(call.func, ast.Attribute) and call.func.attr not in own:
                _as_function(file, context, call, call.func)
        initialise_built_models(file)
        _set_scope(file)
        for use in file.nodes(ast.Attribute):
            if use.attr in _ANNOTATIONS:
                _annotations(file, context, use)


def _kind(file: PythonFile, holder: ast.expr) -> str | None:
    kind = kind_of(file, holder)
    return {Kind.MODEL: "model", Kind.WRAPPER: "model", Kind.DATASET: "dataset"}.get(
        kind or Kind.OTHER
    )


def _annotations(file: PythonFile, context: Context, use: ast.Attribute) -> None:
    holder, call = use.value, file.parent(use)
    kind = kind_of(file, holder)
    if not isinstance(use.ctx, ast.Load) or use in self_uses(file.statement(use)):
        return
    if kind is not Kind.DATASET and (kind or use.attr not in ("get_ann_info", "data_infos")):
        return
    is_method = use.attr.startswith("get_")
    if not is_method:
        file.replace(
            use, f"{use_support(context, file, f'annotations.{use.attr}')}({file.code(holder)})"
        )
    elif isinstance(call, ast.Call) and call.func is use:
        with file.edit_call(call) as edit:
            edit.rename(use_support(context, file, f"annotations.{use.attr}"))
            edit.insert(0, file.code(holder))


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
    elif imports_from(file, "mmdet", "mmdet_compat") and kind != "class":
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
    elif cfg := config_near(file, context, call):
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


def _set_scope(file: PythonFile) -> None:
    """Outside the scope "mmdet", mmengine builds mmcv's transforms of the same names."""
    builders = file.calls_named("build_detector", "build_dataset", "Compose")
    builders = [call for call in builders if (file.qualified(call.func) or "").startswith("mmdet.")]
    done = {file.enclosing(c, ast.FunctionDef) for c in file.calls_named("init_default_scope")}
    for call in builders:
        function = file.enclosing(call, ast.FunctionDef)
        if function not in done and not file.enclosing(call, ast.ClassDef):
            done.add(function)
            guards = [
                one for one in file.nodes(ast.If) if file.mentions("__main__", within=one.test)
            ]
            body = (function or file.tree).body
            body = [one for one in body if one not in guards] + [s for g in guards for s in g.body]
            first = next((one for one in file.ancestors(call) if one in body), file.statement(call))
            assert isinstance(first, ast.stmt)
            start = file.require("mmengine.registry.init_default_scope")
            file.insert_before(first, f"{start}('mmdet')")
