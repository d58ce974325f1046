import ast
from functools import partial

from codemods.mmdet.imports import imports_from
from codemods.shared.pruning import prune
from codemods.shared.support import use_support
from codemods.to_3.plugin_code import PLUGIN, is_native
from codemods.to_3.scripts.script_values import entries
from codemods.to_3.scripts.variables import Kind, config_near, kind_of
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, keyword, last_name

_FIELDS = ("img", "img_metas", "gt_bboxes", "gt_labels", "gt_masks", "gt_bboxes_ignore")
_IN_SAMPLE = {"gt_bboxes": "bboxes.tensor", "gt_labels": "labels"}
_UNWRAPPING = ("data", "_data", "to", "cuda")


class ScriptBatches(PythonCodemod):
    """Follow scripts that run a pipeline, read a sample or call the model themselves.

    A sample or batch is now `inputs` and `data_samples`, and the model normalises and moves it. So
    `collate` becomes `pseudo_collate`, unwrapping and `scatter` go, and the model gets the batch
    through `test_step`. Reads of the old fields give what they gave, the normalised image too.
    """

    id = "script-batches"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("mmdet",)
    examples = (
        Example(
            """
            from mmcv.parallel import collate, scatter
            from mmdet.datasets.pipelines import Compose

            data = Compose(steps)(dict(img_info=dict(filename=path), img_prefix=None))
            data = collate([data], samples_per_gpu=1)
            data['img'] = [img.data[0] for img in data['img']]
            if on_gpu:
                data = scatter(data, [0])[0]
            results = model(return_loss=False, rescale=True, **data)
            """,
            """
            from mmengine.dataset import pseudo_collate

            from mmdet.datasets.pipelines import Compose

            from mmdet_compat.results import results_by_class

            data = Compose(steps)(dict(img_path=path))
            data = pseudo_collate([data])
            results = results_by_class(model, model.test_step(data))
            """,
            path="detect.py",
        ),
        Example(
            """
            from mmdet.datasets import build_dataset

            sample = build_dataset(cfg.data.train)[0]
            print(sample['gt_labels'].data, sample['img'].data.mean())
            """,
            """
            from mmdet.datasets import build_dataset

            from mmdet_compat.batches import field

            sample = build_dataset(cfg.data.train)[0]
            print(sample['data_samples'].gt_instances.labels, field(sample, 'img', cfg).mean())
            """,
            path="browse.py",
        ),
        Example("import mmdet\n\nprint(results['img'].data)\n", path="steps.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files(*self.triggers):
            if (
                context.selected(file.path)
                and is_native(context, file)
                and imports_from(file, "mmdet")
            ):
                for rewrite in (_drop_unwrapping, _pipeline_inputs, self.visit, _model_calls):
                    context.edit(file.path, partial(rewrite, context=context))

    def visit(self, file: PythonFile, context: Context) -> None:
        for item in file.nodes(ast.Subscript):
            if getattr(item.slice, "value", None) in _FIELDS:
                kind = kind_of(file, item.value)
                if kind in (Kind.SAMPLE, Kind.BATCH) and _has_detection_data(file):
                    _field(file, context, item, kind is Kind.BATCH)
                elif not kind and _may_be_a_batch(file, item):
                    _report(file, context, item)


def _has_detection_data(file: PythonFile) -> bool:
    """`collate` and `build_dataloader` also serve plain torch datasets, whose batches stay."""
    made = (kind_of(file, call) for call in file.nodes(ast.Call) if file.qualified(call.func))
    return any(kind in (Kind.DATASET, Kind.PIPELINE) for kind in made)


def _may_be_a_batch(file: PythonFile, item: ast.Subscript) -> bool:
    is_unwrapped = last_name(file.parent(item) or item) in ("data", "_data")
    is_in_script = not file.enclosing(item, ast.ClassDef) and _has_detection_data(file)
    return is_in_script and (is_unwrapped or isinstance(file.parent(item), ast.Subscript))


def _report(file: PythonFile, context: Context, item: ast.Subscript) -> None:
    message = f"a sample or batch has no {file.code(item.slice)} now"
    fix = "read `inputs` (not yet normalised) and `data_samples`"
    context.report(Safety.MANUAL, file.path, item, message, fix)


def _drop_unwrapping(file: PythonFile, context: Context) -> None:
    if not _has_detection_data(file):
        return
    idle: list[ast.AST] = [one for one in file.nodes(ast.Assign) if _only_unwraps(file, one)]
    for call in file.calls("mmcv.parallel.scatter"):
        item, statement = file.parent(call), file.statement(call)
        if isinstance(item, ast.Subscript) and kind_of(file, item) is Kind.BATCH:
            targets = list(map(ast.unparse, getattr(statement, "targets", ())))
            if file.parent(item) is statement and targets == [ast.unparse(call.args[0])]:
                idle.append(statement)
            else:
                file.replace(item, file.code(call.args[0]))
    for choice in file.nodes(ast.If):
        # `if on_gpu: scatter, else: ...` with only the `else` left.
        is_halved = {*choice.body} <= {*idle} and not {*choice.orelse} <= {*idle}
        if is_halved and not file.is_elif(choice.orelse[0]) and not file.is_elif(choice):
            lines = range(choice.body[-1].end_lineno or 0, choice.orelse[0].lineno)
            line = next(n for n in lines if file.lines[n].lstrip().startswith("else"))
            end = file.line_start(line + 1) + file.lines[line].index(":")
            test = ast.unparse(ast.UnaryOp(ast.Not(), choice.test))
            file.splice(file.span(choice)[0], end, f"if {test}")
            idle = [one for one in idle if one not in choice.body]
    prune(file, idle)


def _only_unwraps(file: PythonFile, statement: ast.Assign) -> bool:
    """`batch['img'] = [img.data[0] for img in batch['img']]`, and the like."""
    target = statement.targets[0]
    if not isinstance(target, ast.Subscript) or kind_of(file, target.value) is not Kind.BATCH:
        return False

    def source(node: ast.expr) -> str:
        match node:
            case ast.ListComp(item, [ast.comprehension(variable, items, [])]):
                return source(items) if source(item) == ast.unparse(variable) else ""
            case ast.Subscript(inner, ast.Constant(0)) | ast.List([inner]):
                return source(inner)
            case ast.Attribute(inner, name) | ast.Call(ast.Attribute(inner, name)):
                return source(inner) if name in _UNWRAPPING else ""
        return ast.unparse(node)

    return source(statement.value) == ast.unparse(target)


def _pipeline_inputs(file: PythonFile, context: Context) -> None:
    if not _has_detection_data(file):
        return
    for node in (*file.nodes(ast.Call), *file.nodes(ast.Dict)):
        given = dict(entries(node) or ())
        name = dict(entries(given.get("img_info", node)) or ()).get("filename")
        if name and given.keys() == {"img_info", "img_prefix"}:
            path, prefix = file.code(name), file.code(given["img_prefix"])
            if getattr(given["img_prefix"], "value", prefix) not in (None, ""):
                path = f"{file.require('os')}.path.join({prefix}, {path})"
            file.replace(node, f"dict(img_path={path})")
        if getattr(kind := given.get("type"), "value", None) == "LoadImageFromWebcam" and kind:
            file.replace(kind, file.style.adapt("'LoadImageFromNDArray'"))
    for call in file.calls("mmcv.parallel.collate"):
        if samples := keyword(call, "batch", 0):
            collate = file.require("mmengine.dataset.pseudo_collate")
            file.replace(call, f"{collate}({file.code(samples)})")


def _field(file: PythonFile, context: Context, item: ast.Subscript, is_batch: bool) -> None:
    """The test pipeline's list, the container and the batch's list of devices are all gone."""

    def first(node: ast.expr) -> ast.expr | None:
        above = file.parent(node)
        is_first = isinstance(above, ast.Subscript) and ast.unparse(above.slice) == "0"
        return above if is_first and isinstance(above, ast.Subscript) else None

    name, holder = str(getattr(item.slice, "value", "")), file.code(item.value)
    node, wrap = first(item) or item, "{}"
    is_listed = node is not item
    if isinstance(data := file.parent(node), ast.Attribute) and data.attr in ("data", "_data"):
        node = (is_batch and first(data)) or data
        wrap = "[{}]" if is_batch and node is data and not (is_listed and name == "img") else "{}"
    cfg = config_near(file, context, item)
    if node is item or not isinstance(getattr(node, "ctx", None), ast.Load):
        _report(file, context, item)
    elif name in _IN_SAMPLE and not is_batch:
        samples = file.style.adapt("['data_samples']")
        file.replace(node, f"{holder}{samples}.gt_instances.{_IN_SAMPLE[name]}")
    elif cfg or name not in ("img", "gt_masks"):
        arguments = ", ".join(filter(None, [holder, file.code(item.slice), cfg]))
        file.replace(
            node, wrap.format(f"{use_support(context, file, 'batches.field')}({arguments})")
        )
    else:
        _report(file, context, item)


def _model_calls(file: PythonFile, context: Context) -> None:
    for call in file.nodes(ast.Call):
        if isinstance(call.func, ast.Attribute) and call.func.attr == "simple_test":
            _simple_test(file, context, call, call.func.value)
            continue
        names = [one.arg for one in call.keywords]
        spread = [one.value for one in call.keywords if one.arg is None]
        has_batch = any(kind_of(file, one) is Kind.BATCH for one in spread)
        is_old_call = {"return_loss", "img_metas"} & {*names} or (
            has_batch and _has_detection_data(file)
        )
        if not is_old_call or kind_of(file, call.func) is not Kind.MODEL:
            continue
        model = file.code(call.func)
        options = sorted(ast.unparse(one) for one in call.keywords if one.arg)
        if has_batch and not call.args and options == ["rescale=True", "return_loss=False"]:
            split = use_support(context, file, "results.results_by_class")
            file.replace(call, f"{split}({model}, {model}.test_step({file.code(spread[0])}))")
        else:
            with file.edit_call(call) as edit:
                edit.rename(use_support(context, file, "batches.run_detector"))
                edit.insert(0, model)


def _simple_test(file: PythonFile, context: Context, call: ast.Call, model: ast.expr) -> None:
    image, metas = keyword(call, "img", 0), keyword(call, "img_metas", 1)
    others = [one for one in call.keywords if one.arg not in ("img", "img_metas")]
    if kind_of(file, model) is Kind.MODEL and image and metas and len(call.args) <= 2:
        items = [file.code(model), f"[{file.code(image)}]", f"[{file.code(metas)}]"]
        items += ["return_loss=False", *map(file.code, others)]
        head, room = use_support(context, file, "batches.run_detector"), file.style.width
        file.replace(
            call, file.style.bracketed(head, items, file.indent(call), room - call.col_offset)
        )
