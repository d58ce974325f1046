import ast

from codemods.mmdet.moved_keys import stock_keys
from codemods.shared.support import add_support
from codemods.to_3.plugin_code import PLUGIN, is_old, parameters
from codemods.to_3.scripts.script_configs import configs_for
from codemods.to_3.scripts.script_values import entries
from codemods.to_3.scripts.variables import definition, free_name, reads
from migrate.api import (
    Config,
    Context,
    Example,
    PythonCodemod,
    PythonFile,
    Safety,
    dotted,
    keyword,
    last_name,
)

_DRAWING = {
    "show_result_pyplot": ("model", "img", "result", "score_thr", "title"),
    "show_result": ("img", "result", "score_thr"),
}
_DRAWING_OPTIONS = ("out_file", "show")
_BOX_DETECTORS = {
    **dict.fromkeys(("RetinaNet", "FCOS", "ATSS", "GFL", "VFNet", "TOOD", "PAA"), "bbox_head"),
    **dict.fromkeys(("YOLOX", "YOLOV3", "YOLOF", "FSAF", "FOVEA", "CenterNet"), "bbox_head"),
    **dict.fromkeys(("SingleStageDetector", "DETR", "DeformableDETR"), "bbox_head"),
    "FasterRCNN": "roi_head.bbox_head",
    "CascadeRCNN": "roi_head.bbox_head[-1]",
}
_CONFIG = {"configs/a.py": "model = dict(type='RetinaNet')\n"}
_START = """
    from mmdet.apis import inference_detector, init_detector

    model = init_detector('configs/a.py', 'a.pth', 'cpu')
    """


class ScriptInference(PythonCodemod):
    """Use mmdet 3's own `init_detector` and `inference_detector`, whose result is a data sample.

    A result that is only drawn goes to the visualizer. Where a script reads one array a class, the
    arrays are made from `pred_instances`. With masks, lists of images or an unknown model, the
    functions come from the support code and return what they did.
    """

    id = "script-inference"
    version = "3.0"
    shapes = PLUGIN
    triggers = ("init_detector", "inference_detector")
    examples = (
        Example(
            f"{_START}result = inference_detector(model, 'a.png')\n    print(result[0])\n",
            """
            import numpy as np

            from mmdet.apis import inference_detector, init_detector

            model = init_detector('configs/a.py', 'a.pth', device='cpu')
            found = inference_detector(model, 'a.png').pred_instances.numpy()
            result = [
                np.column_stack([found.bboxes, found.scores])[found.labels == label]
                for label in range(model.bbox_head.num_classes)
            ]
            print(result[0])
            """,
            path="demo.py",
            given=_CONFIG,
        ),
        Example(
            f"{_START}print(inference_detector(model, images))\n",
            """
            from mmdet.apis import init_detector

            from mmdet_compat.inference import inference_detector

            model = init_detector('configs/a.py', 'a.pth', device='cpu')
            print(inference_detector(model, images))
            """,
            path="demo.py",
        ),
        Example(f"{_START}inference_detector(model, 'a.png').pred_instances\n", path="demo.py"),
    )

    def run(self, context: Context) -> None:
        for file in context.python_files(*self.triggers):
            is_ported = any(one.attr == "pred_instances" for one in file.nodes(ast.Attribute))
            if is_ported or file.calls_named("add_datasample"):
                continue
            if context.selected(file.path) and is_old(context, file):
                context.edit(file.path, lambda file: _loading(file, context))
                context.edit(file.path, lambda file: self.visit(file, context))

    def visit(self, file: PythonFile, context: Context) -> None:
        uses = _uses(file, "inference_detector")
        results = [file.parent(file.parent(use) or use) for use in uses]
        assigned = [
            one
            for one, use in zip(results, uses, strict=True)
            if isinstance(one, ast.Assign) and isinstance(one.targets[0], ast.Name)
            if isinstance(one.value, ast.Call) and one.value.func is use and len(one.targets) == 1
        ]
        drawn = {one: _drawings(file, one) for one in assigned}
        heads = {one: _box_head(file, context, one) for one in assigned if not drawn[one]}
        if len(assigned) < len(uses) or not all(heads.values()):
            _use_support(file, context, "inference_detector")
            return
        painter = free_name(file, "visualizer", "painter")
        for call in dict.fromkeys(call for calls in drawn.values() for call in calls):
            _draw(file, call, painter)
        for assignment, head in heads.items():
            _split_by_class(file, assignment, head)


def _uses(file: PythonFile, name: str) -> list[ast.expr]:
    return file.references(f"mmdet.apis.{name}", f"mmdet.apis.inference.{name}")


def _use_support(file: PythonFile, context: Context, name: str) -> None:
    for use in _uses(file, name):
        new = f"{add_support(context, 'inference')}.{name}"
        if isinstance(use, ast.Attribute):
            file.replace(use, file.require(new))
    for alias, imported in file.imported():
        if imported.startswith("mmdet.apis") and alias.name == name:
            file.move_import(alias, f"{add_support(context, 'inference')}.{name}")


def _loading(file: PythonFile, context: Context) -> None:
    uses = _uses(file, "init_detector")
    calls = [
        one for one in map(file.parent, uses) if isinstance(one, ast.Call) and one.func in uses
    ]
    options = [one for call in calls if (one := keyword(call, "cfg_options", 3))]
    for one in options:
        _move_options(file, context, one)
    # mmdet 3's keeps a backbone from fetching its weights only if it takes them as `init_cfg`.
    constructors = filter(None, (one.methods.get("__init__") for one in context.classes))
    if len(calls) < len(uses) or any("pretrained" in parameters(one) for one in constructors):
        _use_support(file, context, "init_detector")
        return
    for call in calls:
        if len(call.args) > 2:
            with file.edit_call(call) as edit:
                edit.name_positionals(["device", "cfg_options"], start=2)


def _move_options(file: PythonFile, context: Context, options: ast.expr) -> None:
    for key in getattr(options, "keys", ()) if entries(options) else ():
        new = stock_keys(str(getattr(key, "value", "")))
        if key and new and new != [key.value]:
            file.replace(key, file.style.adapt(repr(new[0])))
        elif key and not new:
            fix = "load the config with `Config.fromfile`, and edit it at the new key"
            context.report(Safety.MANUAL, file.path, key, f"mmdet 3 does not read {key.value}", fix)


def _arguments(file: PythonFile, call: ast.Call) -> dict[str, ast.expr] | None:
    """Those of a call that draws, if the visualizer takes them all."""
    names = _DRAWING.get(last_name(call.func) or "", ())
    is_method = names[:1] == ("img",) and isinstance(call.func, ast.Attribute)
    if not is_method and not (names and (file.qualified(call.func) or "").startswith("mmdet.")):
        return None
    given = dict(zip(names, call.args, strict=False))
    given |= {str(one.arg): one.value for one in call.keywords}
    if is_method and isinstance(call.func, ast.Attribute):
        given["model"] = call.func.value
    is_plain = len(call.args) <= len(names) and given.keys() <= {"model", *names, *_DRAWING_OPTIONS}
    is_plain &= isinstance(given.get("show", ast.Constant(False)), ast.Constant)
    is_plain &= {"img", "result"} <= given.keys() and bool(dotted(given.get("model", call)))
    # In a notebook, the picture that `show_result` returns may be the cell's output.
    has_effect = not is_method or not given.keys().isdisjoint(_DRAWING_OPTIONS)
    return given if is_plain and has_effect and type(file.parent(call)) is ast.Expr else None


def _drawings(file: PythonFile, assignment: ast.Assign) -> list[ast.Call]:
    """The calls that draw a result, if nothing else reads it."""
    uses = reads(file, assignment)
    calls = [file.enclosing(use, ast.Call) for use in uses]
    for use, call in zip(uses, calls, strict=True):
        is_drawn = call and (_arguments(file, call) or {}).get("result") is use
        if not is_drawn or definition(file, use) is not assignment:
            return []
    return list(filter(None, calls))


def _draw(file: PythonFile, call: ast.Call, painter: str) -> None:
    given = {name: file.code(node) for name, node in (_arguments(file, call) or {}).items()}
    mmcv, indent = file.require("mmcv"), file.indent(call)
    items = [
        given.get("title", file.style.adapt("'result'")),
        f"{mmcv}.bgr2rgb({mmcv}.imread({given['img']}))",
        given["result"],
        "draw_gt=False",
        *([f"pred_score_thr={given['score_thr']}"] if "score_thr" in given else []),
        *([f"out_file={given['out_file']}"] if "out_file" in given else []),
    ]
    lines = [
        f"{painter} = {file.require('mmdet.visualization.DetLocalVisualizer')}()",
        f"{painter}.dataset_meta = {given['model']}.dataset_meta",
        file.style.bracketed(f"{painter}.add_datasample", items, indent, 0),
    ]
    shows = given.get("show", str(last_name(call.func) == "show_result_pyplot")) == "True"
    if shows and "out_file" not in given:
        plt = file.require_module("matplotlib.pyplot", "plt")
        lines += [f"{plt}.imshow({painter}.get_image())", f"{plt}.axis('off')", f"{plt}.show()"]
        lines[-2] = file.style.adapt(lines[-2])
    _replace_by_lines(file, file.statement(call), lines)


def _box_head(file: PythonFile, context: Context, assignment: ast.Assign) -> str:
    """The head that tells the number of classes, if this is one image and there are no masks."""
    call = assignment.value
    assert isinstance(call, ast.Call)
    model, image = keyword(call, "model", 0), keyword(call, "imgs", 1)
    if not model or not dotted(model) or not image or not _is_one_image(file, image):
        return ""
    heads = {_head_in(config) for config in configs_for(file, context, model)}
    return f"{file.code(model)}.{next(iter(heads))}" if len(heads) == 1 and all(heads) else ""


def _head_in(config: Config) -> str:
    has_masks = not config.path or config.find("model.roi_head.mask_head")
    return "" if has_masks else _BOX_DETECTORS.get(config.find("model.type"), "")


def _is_one_image(file: PythonFile, node: ast.expr) -> bool:
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return True
        case ast.Call(function):
            return last_name(function) in ("imread", "join", "str")
        case ast.Subscript(source, ast.Constant(int())):
            return file.qualified(source) == "sys.argv"
    given = definition(file, node)
    return given is not None and _is_one_image(file, given.value)


def _split_by_class(file: PythonFile, assignment: ast.Assign, head: str) -> None:
    found, np = free_name(file, "found", "instances"), file.require_module("numpy", "np")
    step = file.style.indent
    lines = [
        f"{found} = {file.code(assignment.value)}.pred_instances.numpy()",
        f"{file.code(assignment.targets[0])} = [",
        f"{step}{np}.column_stack([{found}.bboxes, {found}.scores])[{found}.labels == label]",
        f"{step}for label in range({head}.num_classes)",
        "]",
    ]
    _replace_by_lines(file, assignment, lines)


def _replace_by_lines(file: PythonFile, statement: ast.stmt, lines: list[str]) -> None:
    """A line that is indented, or closes a bracket, continues the one above."""
    is_alone = not file.text[file.line_start(statement.lineno) : file.span(statement)[0]].strip()
    code = lines[0]
    for line in lines[1:]:
        code += (
            f"\n{file.indent(statement)}{line}" if is_alone or line[0] in " \t]" else f"; {line}"
        )
    file.replace(statement, code)
