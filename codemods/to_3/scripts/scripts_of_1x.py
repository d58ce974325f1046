import ast

from codemods.mmdet.imports import imports_from
from codemods.shared.support import add_support, use_support
from codemods.to_3.plugin_code import PLUGIN
from codemods.to_3.scripts.script_configs import configs_for
from codemods.to_3.scripts.variables import Kind, kind_of
from migrate.api import Context, Example, PythonCodemod, PythonFile, Safety, keyword, last_name

_DRAWING = {
    "show_result": ("img", "result", "class_names", "score_thr", "wait_time", "show", "out_file"),
    "show_result_pyplot": ("img", "result", "class_names", "score_thr", "fig_size"),
}
_IN_ROI_HEAD = (
    *("bbox_roi_extractor", "mask_roi_extractor", "semantic_roi_extractor", "grid_roi_extractor"),
    *("shared_head", "mask_head", "mask_iou_head", "semantic_head", "grid_head"),
    *("with_semantic", "simple_test_bboxes", "simple_test_mask"),
)
_START = "from mmdet.apis import init_detector\n\nnet = init_detector('configs/a.py')\n"
_TWO_STAGES = {"configs/a.py": "model = dict(type='FasterRCNN', roi_head=dict())\n"}


class ScriptsOf1x(PythonCodemod):
    """Write the calls that a script makes to an installed mmdet 1.x as 2.x has them.

    Drawing takes the model, the second stage is under `roi_head`, a dataset writes its own result
    files, and a model returns a list even for one image.
    """

    id = "scripts-of-1x"
    version = "2.0"
    shapes = PLUGIN
    reruns = False
    triggers = ("mmdet",)
    examples = (
        Example(
            """
            from mmdet.apis import show_result, show_result_pyplot

            show_result(photo, found, model.CLASSES, 0.5, out_file='a.png')
            show_result(photo, found, model.CLASSES)
            show_result_pyplot(photo, found, model.CLASSES, fig_size=(4, 4))
            """,
            """
            from mmdet.apis import show_result_pyplot

            model.show_result(photo, found, score_thr=0.5, out_file='a.png')
            model.show_result(photo, found, show=True)
            show_result_pyplot(model, photo, found)
            """,
            path="draw.py",
        ),
        Example(
            "from mmdet.apis import show_result_pyplot\n\nshow_result_pyplot(photo, found, ())\n",
            path="draw.py",
            findings=(Safety.MANUAL,),
        ),
        Example(
            f"{_START}print(net.bbox_roi_extractor, net.bbox_head, net.neck)\n",
            f"{_START}print(net.roi_head.bbox_roi_extractor, net.roi_head.bbox_head, net.neck)\n",
            path="parts.py",
            given=_TWO_STAGES,
        ),
        Example(
            f"{_START}print(net.bbox_head)\n",
            path="parts.py",
            given={"configs/a.py": "model = dict(type='RetinaNet', bbox_head=dict())\n"},
        ),
        Example(f"{_START}print(net.bbox_head)\n", path="parts.py", findings=(Safety.MANUAL,)),
        Example(
            """
            from mmdet.core import coco_eval, results2json
            from mmdet.datasets import build_dataloader

            for data in build_dataloader(dataset, imgs_per_gpu=1, workers_per_gpu=0):
                found.append(model(return_loss=False, **data))
                print(data['img_meta'])
            files = results2json(dataset, found, 'found')
            coco_eval(files, ['bbox'], dataset.coco)
            """,
            """
            from mmdet.datasets import build_dataloader

            from mmdet_compat.coco_scores import coco_eval

            for data in build_dataloader(dataset, samples_per_gpu=1, workers_per_gpu=0):
                found.append(model(return_loss=False, **data)[0])
                print(data['img_metas'])
            files = dataset.format_results(found, jsonfile_prefix='found')[0]
            coco_eval(files, ['bbox'], dataset.coco)
            """,
            path="score.py",
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if not imports_from(file, "mmdet"):
            return
        for alias, name in file.imported():
            if name.startswith("mmdet.") and alias.name == "coco_eval":
                file.move_import(alias, f"{add_support(context, 'coco_scores')}.coco_eval")
        for call in file.nodes(ast.Call):
            name = file.qualified(call.func) or ""
            if name.startswith("mmdet."):
                _function(file, context, call, name.rpartition(".")[2])
            elif kind_of(file, call.func) in (Kind.MODEL, Kind.WRAPPER):
                _model_call(file, call)
        for use in file.nodes(ast.Attribute):
            if use.attr in ("bbox_head", *_IN_ROI_HEAD) and kind_of(file, use.value) is Kind.MODEL:
                _part(file, context, use)
        for item in file.nodes(ast.Subscript):
            is_meta = getattr(item.slice, "value", None) == "img_meta"
            if is_meta and kind_of(file, item.value) in (Kind.SAMPLE, Kind.BATCH):
                file.replace(item.slice, file.style.adapt("'img_metas'"))


def _function(file: PythonFile, context: Context, call: ast.Call, name: str) -> None:
    if name in _DRAWING:
        _draw(file, context, call, name)
    elif name == "build_dataloader" and keyword(call, "imgs_per_gpu"):
        _rename_keyword(file, call, "imgs_per_gpu", "samples_per_gpu")
    elif name == "coco_eval" and isinstance(call.func, ast.Attribute):
        file.replace(call.func, use_support(context, file, "coco_scores.coco_eval"))
    elif name == "results2json":
        given = _arguments(call, ("dataset", "results", "out_file"))
        if len(given) == 3:
            dataset, results, prefix = (
                file.code(given[key]) for key in ("dataset", "results", "out_file")
            )
            file.replace(call, f"{dataset}.format_results({results}, jsonfile_prefix={prefix})[0]")


def _arguments(call: ast.Call, names: tuple[str, ...]) -> dict[str, ast.expr]:
    """Nothing if some are passed with a star."""
    if ast.Starred in map(type, call.args) or not all(one.arg for one in call.keywords):
        return {}
    return {name: one for at, name in enumerate(names) if (one := keyword(call, name, at))}


def _rename_keyword(file: PythonFile, call: ast.Call, old: str, new: str) -> None:
    for one in call.keywords:
        if one.arg == old:
            start = file.span(one)[0]
            file.splice(start, start + len(old), new)


def _draw(file: PythonFile, context: Context, call: ast.Call, name: str) -> None:
    given = _arguments(call, _DRAWING[name])
    names = given.pop("class_names", None)
    if not isinstance(names, ast.Attribute) or kind_of(file, names.value) is not Kind.MODEL:
        message = f"{name} now takes the model, and the class names from it"
        fix = "set `model.CLASSES`, pass that here, undo, and migrate again"
        context.report(Safety.MANUAL, file.path, call, message, fix)
        return
    model = file.code(names.value)
    items = [file.code(given.pop(key)) for key in ("img", "result")]
    items += [f"{key}={file.code(value)}" for key, value in given.items() if key != "fig_size"]
    if name == "show_result":
        head = f"{model}.show_result"
        items += ["show=True"] if given.keys().isdisjoint(("show", "out_file")) else []
    else:
        head, items = file.code(call.func), [model, *items]
    room = file.style.width - call.col_offset
    file.replace(call, file.style.bracketed(head, items, file.indent(call), room))


def _model_call(file: PythonFile, call: ast.Call) -> None:
    _rename_keyword(file, call, "img_meta", "img_metas")
    if getattr(keyword(call, "return_loss"), "value", None) is False:
        end = file.span(call)[1]
        file.splice(end, end, "[0]")


def _part(file: PythonFile, context: Context, use: ast.Attribute) -> None:
    moved = {True}
    if use.attr == "bbox_head":  # a one-stage detector keeps it
        configs = configs_for(file, context, use.value)
        moved = {one.has("model.roi_head") for one in configs if one.path}
    if moved == {True}:
        end = file.span(use)[1] - len(use.attr)
        file.splice(end, end, "roi_head.")
    elif moved != {False}:
        message = f"a two-stage detector's {last_name(use)} is now under `roi_head`"
        context.report(Safety.MANUAL, file.path, use, message, "add that if the model is one")
