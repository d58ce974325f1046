"""Expressions whose meaning changed: image metas, sampling results, and builders."""

import ast

from codemods.mmdet.mmdet_names import stock_name
from codemods.to_3.native.parts import Parts
from codemods.to_3.native.protocols import Kind
from codemods.to_3.native.variables import Variables
from migrate.api import PythonFile, dotted, last_name

_LINEAR = "build_linear_layer"
BUILDERS = {
    **dict.fromkeys(("build_head", "build_transformer", _LINEAR), "MODELS"),
    **dict.fromkeys(("build_assigner", "build_sampler", "build_bbox_coder"), "TASK_UTILS"),
    **dict.fromkeys(("build_prior_generator", "build_anchor_generator"), "TASK_UTILS"),
    **dict.fromkeys(("build_iou_calculator", "build_match_cost"), "TASK_UTILS"),
}
_SHAPES = ("img_shape", "ori_shape", "pad_shape")
_RENAMED = {"anchor_generator": "prior_generator", "num_anchors": "num_base_priors"}
_SAMPLED = {"pos_bboxes": "pos_priors", "neg_bboxes": "neg_priors"}


def convert_metas(file: PythonFile, parts: Parts) -> None:
    """Shapes have lost the channels, and `scale_factor` has two items in place of four."""
    for part, method in parts.methods(file):
        variables = Variables(file, part, method)
        for read in file.nodes(ast.Subscript, method):
            if getattr(read.slice, "value", None) == "scale_factor" and isinstance(
                read.ctx, ast.Load
            ):
                file.replace(
                    read, f"{file.require_module('numpy', 'np')}.tile({file.code(read)}, 2)"
                )
        for statement in file.nodes(ast.Assign, method):
            target, value = statement.targets[0], variables.value(statement.value)
            key = (
                getattr(value.slice, "value", "")
                if isinstance(value, ast.Subscript)
                else last_name(value)
            )
            if isinstance(target, ast.Tuple) and len(target.elts) == 3 and key in _SHAPES:
                height, width, channels = map(file.code, target.elts)
                file.replace(statement, f"{height}, {width} = {file.code(statement.value)}[:2]")
                if any(isinstance(one.ctx, ast.Load) for one in variables.uses(channels)):
                    file.insert_after(statement, f"{channels} = 3")
        for call in file.calls_named("InstanceData", within=method):
            if len(call.args) == 1:
                file.replace(call.args[0], f"metainfo={file.code(call.args[0])}")


def convert_attributes(file: PythonFile, parts: Parts) -> None:
    for part, method in parts.methods(file):
        stores = "sampling" in part.defined
        for use in file.nodes(ast.Attribute, method):
            holder = file.code(use.value)
            if use.attr in _SAMPLED and holder != "self":
                file.replace(use, f"{holder}.{_SAMPLED[use.attr]}")
            elif use.attr == "bboxes" and _is_sampling_result(file, use.value):
                file.replace(use, f"{holder}.priors")
            elif dotted(use) == "self.sampling" and not stores and part.kind is Kind.DENSE:
                pseudo = file.require("mmdet.models.task_modules.PseudoSampler")
                file.replace(use, f"not isinstance(self.sampler, {pseudo})")
            elif holder == "self" and use.attr in _RENAMED.keys() - part.defined:
                file.replace(use, f"self.{_RENAMED[use.attr]}")
        for call in file.calls_named("responsible_flags", within=method):
            if last_name(getattr(call.func, "value", call)) == "prior_generator" and call.args:
                head = file.require("mmdet.models.dense_heads.YOLOV3Head")
                file.splice(
                    file.span(call)[0],
                    file.span(call.args[0])[0],
                    f"{head}.responsible_flags(self, ",
                )
        for text in file.nodes(ast.Constant, method) if part.kind is Kind.ROI else ():
            if text.value == "mask_pred":
                file.replace(text, file.style.adapt("'mask_preds'"))
        for named in file.nodes(ast.keyword, method) if part.kind is Kind.ROI else ():
            called = last_name(getattr(file.parent(named), "func", named))
            if named.arg == "mask_pred" and called in ("dict", "update"):
                file.replace(named, f"mask_preds={file.code(named.value)}")


def _is_sampling_result(file: PythonFile, node: ast.expr) -> bool:
    loops = getattr(file.enclosing(node, ast.ListComp), "generators", [])
    sources = [one.iter for one in loops if dotted(one.target) == dotted(node)]
    return any((dotted(one) or "").startswith("sampling_result") for one in [node, *sources])


def convert_builders(file: PythonFile, parts: Parts) -> None:
    for call in file.nodes(ast.Call):
        stock = stock_name(file.qualified(call.func) or "")
        if not stock or stock.name not in BUILDERS or not call.args:
            continue
        name = BUILDERS[stock.name]
        name = name if name in file.bindings() else file.require(f"mmdet.registry.{name}")
        passed = [file.code(one) for one in call.args]
        options = [file.code(one) for one in call.keywords]
        if stock.name == _LINEAR:
            sizes = zip(("in_features", "out_features"), passed[1:], strict=False)
            passed, options = passed[:1], [*map("=".join, sizes), *options]
        if options:
            passed.append(f"default_args=dict({', '.join(options)})")
        file.replace(call, f"{name}.build({', '.join(passed)})")
