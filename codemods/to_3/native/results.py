"""Detections were rows of box and score, with labels beside them; now they are `InstanceData`."""

import ast
from enum import Enum

from codemods.mmdet.target import parsed
from codemods.to_3.native.callees import converted_calls
from codemods.to_3.native.instances import image_meta, instance_data
from codemods.to_3.native.parts import Part, Parts, stock_member
from codemods.to_3.native.protocols import Kind, Obstacle, Role
from codemods.to_3.native.variables import Variables, is_none, tested_for_none
from codemods.to_3.plugin_code import is_super
from migrate.api import PythonFile, dotted, last_name

POST_PROCESS = "_bbox_post_process"
OWN_POST_PROCESS = "_select_detections"
_PREDICTING = ("_predict_by_feat_single", "predict_by_feat", "predict")


class _Form(Enum):
    INSTANCES = "instances"
    PAIR = "rows and labels"
    ROWS = "rows"


def convert_results(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        converted = [u.call for u in converted_calls(variables) if u.conversion.name in _PREDICTING]
        if part.kind is not Kind.DETECTOR:
            _refuse_to_take_apart(variables, converted)
        name = variables.conversion.name if variables.conversion else None
        returns = file.nodes(ast.Return, method) if name in _PREDICTING else []
        for statement in (one for one in returns if file.enclosing(one, ast.FunctionDef) is method):
            if not statement.value:
                continue
            if part.kind is Kind.DETECTOR:
                _return_samples(variables, statement.value, converted)
            elif part.kind is Kind.DENSE_MASK:
                if name == "predict_by_feat":
                    _add_empty_boxes(file, statement, statement.value)
            elif name == "_predict_by_feat_single":
                _return_instances(variables, statement, statement.value, converted)
            elif not converted:
                if part.kind is Kind.ROI:
                    raise Obstacle(f"{method.name} builds its results by class")
                _return_list(variables, statement.value)


def _refuse_to_take_apart(variables: Variables, converted: list[ast.Call]) -> None:
    for call in converted:
        match variables.file.parent(call):
            case ast.Assign([ast.Tuple()]) | ast.Subscript() | ast.For() | ast.comprehension():
                raise Obstacle(f"{variables.method.name} takes detections apart")


def _form(variables: Variables, value: ast.expr, converted: list[ast.Call]) -> _Form:
    value = variables.value(value)
    is_stock = isinstance(value, ast.Call) and _is_stock_post_process(variables.part, value)
    if value in converted or is_stock:
        return _Form.INSTANCES
    return _Form.ROWS if variables.part.is_rpn and not isinstance(value, ast.Tuple) else _Form.PAIR


def _made(file: PythonFile, rows: str, labels: str | None) -> str:
    labels = labels or f"{rows}.new_zeros(len({rows}), dtype={file.require('torch')}.long)"
    return instance_data(file, bboxes=f"{rows}[:, :4]", scores=f"{rows}[:, -1]", labels=labels)


def _return_instances(
    variables: Variables, statement: ast.Return, value: ast.expr, converted: list[ast.Call]
) -> None:
    file, form = variables.file, _form(variables, value, converted)
    if form is _Form.INSTANCES:
        return
    items = [file.code(one) for one in value.elts] if isinstance(value, ast.Tuple) else []
    if items and _is_before_nms(file, statement):
        names = ("bboxes", "scores", "labels" if len(items) > 2 else "")
        made = instance_data(file, **dict(zip(names, items, strict=False)))
    elif len(items) == 2 and isinstance(value, ast.Tuple) and dotted(value.elts[0]):
        made = _made(file, *items)
    elif form is _Form.ROWS and isinstance(value, ast.Name):
        made = _made(file, value.id, None)
    else:
        labels = "det_labels" if form is _Form.PAIR else None
        target = ", ".join(filter(None, ["det_bboxes", labels]))
        unpacking = f"{target} = {file.code(value)}\n{file.indent(statement)}"
        file.replace(statement, f"{unpacking}return {_made(file, 'det_bboxes', labels)}")
        return
    file.replace(statement, f"return {made}")


def _is_before_nms(file: PythonFile, statement: ast.stmt) -> bool:
    """Asked for no NMS, heads gave their boxes with the scores of all classes."""
    branch = file.parent(statement)
    if not isinstance(branch, ast.If):
        return False
    match branch.test:
        case ast.Name("with_nms"):
            return statement in branch.orelse
        case ast.UnaryOp(ast.Not(), ast.Name("with_nms")):
            return statement in branch.body
    tested, holds_for_none = tested_for_none(branch.test) or (None, False)
    is_taken = statement in (branch.body if holds_for_none else branch.orelse)
    return tested is not None and dotted(tested) == "cfg" and is_taken


def _return_list(variables: Variables, value: ast.expr) -> None:
    file = variables.file
    if isinstance(value, ast.Name | ast.ListComp | ast.Call):
        labels = None if variables.part.is_rpn else "labels"
        target = ", ".join(filter(None, ["dets", labels]))
        file.replace(value, f"[{_made(file, 'dets', labels)} for {target} in {file.code(value)}]")


def _add_empty_boxes(file: PythonFile, statement: ast.Return, value: ast.expr) -> None:
    """2.x's detector made up boxes for masks; 3.x's expects them from the head."""
    loop = f"for results in {file.code(value)}:\n"
    if isinstance(value, ast.Name):
        file.insert_before(
            statement, f"{loop}    results.bboxes = results.scores.new_zeros(len(results), 4)"
        )


def _return_samples(variables: Variables, value: ast.expr, converted: list[ast.Call]) -> None:
    made = variables.value(value)
    if made in converted and isinstance(made, ast.Call) and is_super(made.func.value):  # type: ignore[attr-defined]
        return
    match made:
        case ast.ListComp(ast.Call(func), [source]) if last_name(func) == "bbox2result":
            made = source.iter
    if variables.value(made) not in converted:
        raise Obstacle(f"{variables.method.name} builds its results by class")
    code = f"self.add_pred_to_datasample(batch_data_samples, {variables.file.code(made)})"
    variables.file.replace(value, code)
    if isinstance(value, ast.Name) and made is not variables.value(value):
        variables.file.remove(variables.file.statement(variables.value(value)))


def _is_stock_post_process(part: Part, call: ast.Call) -> bool:
    return last_name(call.func) == POST_PROCESS and not part.owner(POST_PROCESS)


def convert_post_processing(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        _convert_post_processing(Variables(file, part, method))


def _convert_post_processing(variables: Variables) -> None:
    """A head's own is a private step of its prediction, and only needs another name."""
    file, part, method = variables.file, variables.part, variables.method
    if method.name == POST_PROCESS:
        if not part.owner("_get_bboxes_single"):
            raise Obstacle(f"it overrides {POST_PROCESS}, which now gets decoded boxes")
        start = file.text.index(POST_PROCESS, file.span(method)[0])
        file.splice(start, start + len(POST_PROCESS), OWN_POST_PROCESS)
    for call in file.calls_named(POST_PROCESS, within=method):
        assert isinstance(call.func, ast.Attribute)
        head = file.code(call.func.value)
        if not _is_stock_post_process(part, call):
            file.replace(call.func, f"{head}.{OWN_POST_PROCESS}")
            continue
        found = stock_member("v2", part.stock("v2"), POST_PROCESS)
        if not found or found[0] != "mmdet.BaseDenseHead":
            raise Obstacle(f"its parent's {POST_PROCESS} now takes other values")
        names = [one.arg for one in parsed(found[1] or "").args[1:]]
        given = dict(zip(names, call.args, strict=False))
        given |= {one.arg: one.value for one in call.keywords if one.arg}
        fields = {
            field: f"{file.require('torch')}.cat({file.code(value)})"
            for field in ("bboxes", "scores", "labels", "score_factors")
            if (value := given.pop(f"mlvl_{field}", None)) and not is_none(value)
        }
        meta = image_meta(variables, {Role.SCALE: given.pop("scale_factor")})
        options = [f"{name}={file.code(value)}" for name, value in given.items()]
        file.insert_before(file.statement(call), f"results = {instance_data(file, **fields)}")
        file.replace(call, f"{head}.{POST_PROCESS}(results, {', '.join(options)}, img_meta={meta})")
