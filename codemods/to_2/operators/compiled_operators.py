"""Stock compiled operators."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import add_support
from codemods.to_2.operators.extensions import extensions
from codemods.to_2.operators.kernel_imports import KernelImport, kernel_imports
from codemods.to_2.operators.recognition import stock_departures
from codemods.to_2.operators.stock_operators import STOCK_CALLS, STOCK_FUNCTIONS, STOCK_MODULES
from migrate.api import Context, Example, Origin, PythonFile, Safety, Shape, last_name

_C_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
# What a Function does with its tensors when it only hands them to a kernel.
_HANDLING = {
    *("new", "new_zeros", "new_empty", "zeros_like", "clone", "contiguous", "zero_", "size"),
    *("dim", "numel", "_pair"),
}
_OPERATOR = "mmdet/ops/example.py"
_PACKAGE = {"mmdet/ops/__init__.py": ""}


class CompiledOperators(OwnCodeCodemod):
    """Replace mmdet's compiled operators by ones with the same arithmetic.

    The fork keeps its modules, so parameter names and the authors' own classes stay; only the
    function underneath changes. mmcv's operators with their defaults would train without complaint
    and give other numbers. An autograd Function that the authors gave arithmetic of their own is
    kept, and so is a kernel whose C++ or CUDA they changed; the report shows the change.
    """

    id = "compiled-operators"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    triggers = tuple(STOCK_MODULES)
    examples = (
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            before="""
            from torch.autograd import Function

            from . import roi_align_cuda


            class RoIAlignFunction(Function):

                @staticmethod
                def forward(ctx, features, rois, out_size, spatial_scale, sample_num=0):
                    return roi_align_cuda.forward(features, rois)


            roi_align = RoIAlignFunction.apply
            """,
            after="""
            from mmdet.compat import operators

            roi_align = operators.legacy_roi_align
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            before="""
            from . import nms_cpu, nms_cuda


            def nms(dets, iou_thr):
                if dets.is_cuda:
                    inds = nms_cuda.nms(dets, iou_thr)
                else:
                    inds = nms_cpu.nms(dets, iou_thr)
                return dets[inds], inds
            """,
            after="""
            from mmdet.compat import operators


            def nms(dets, iou_thr):
                inds = operators.nms(dets, iou_thr)
                return dets[inds], inds
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            before="from .gpu_nms import gpu_nms\n\nkeep = gpu_nms(dets, 0.5, device_id=0)\n",
            after="""
            from mmdet.compat.operators import nms_arrays as gpu_nms

            keep = gpu_nms(dets, 0.5, device_id=0)
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            origin="2.1",
            before="from . import nms_ext\n\nkeep = nms_ext.nms(dets, 0.5)\n",
            after="""
            from mmdet.compat import operators

            keep = operators.nms(dets, 0.5, offset=0, by_score=True)
            """,
            findings=(Safety.REVIEW,),
        ),
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            before="""
            from . import roi_align_cuda

            class RotatedAlign(Function):
                @staticmethod
                def forward(ctx, features, rois, angles):
                    return roi_align_cuda.forward(features, rois, angles)
            """,
        ),
        Example(
            path=_OPERATOR,
            given=_PACKAGE,
            before="""
            from . import roi_align_cuda

            class RoIAlignFunction(Function):
                @staticmethod
                def forward(ctx, features, rois, out_size, spatial_scale, sample_num=0):
                    return roi_align_cuda.forward(features, rois - 0.5)
            """,
            findings=(Safety.MANUAL,),
        ),
        Example(
            path=_OPERATOR,
            given={
                **_PACKAGE,
                "setup.py": "setup(ext_modules=[CppExtension('nms_cpu', ['nms.cpp'])])\n",
                "nms.cpp": "float distance(float a, float b) { return a - b; }\n",
            },
            before="from . import nms_cpu\n\nkeep = nms_cpu.nms(dets, 0.5)\n",
            findings=(Safety.REVIEW,),
        ),
    )

    def run(self, context: Context) -> None:
        before = {path: context.read(path) for path in context.code_paths(*self.triggers)}
        super().run(context)
        for path in (path for path in before if context.read(path) != before[path]):
            context.edit(path, _drop_device_checks)

    def visit(self, file: PythonFile, context: Context) -> None:
        rewrite = _Rewrite(file, context)
        for kernel in kernel_imports(file, context):
            if kernel.kernel not in STOCK_MODULES:
                continue
            built = [one for one in context.once(extensions) if one.name == kernel.kernel]
            edits = stock_departures(context, (path for one in built for path in one.files))
            for edit in edits:
                message = f"{kernel.kernel} is an edited copy of mmdet's: {edit.what}"
                fix = "it is kept, and ported; nothing stands in for it"
                context.report(Safety.REVIEW, edit.path, edit.line, message, fix)
            if edits or not rewrite.replace(kernel):
                continue
            if built and all(one.is_whole for one in built):
                message = "mmdet's own kernels were replaced by mmcv's and by plain torch"
                context.report(Safety.SAFE, file.path, 1, message)
            else:
                message = "stock kernels were replaced, but their sources were not found to compare"
                fix = "if you changed those sources, make the same change in compat/operators.py"
                context.report(Safety.REVIEW, file.path, 1, message, fix)


def _drop_device_checks(file: PythonFile) -> None:
    """The replacements run on any device, so choosing and asserting one goes."""
    for choice in file.nodes(ast.If):
        match choice:
            case ast.If(test, [one], [other]) if ast.dump(one) == ast.dump(other):
                if file.mentions("is_cuda", within=test):
                    code = file.code(one)
                    file.replace_statement(
                        choice, f"else:\n    {code}" if file.is_elif(choice) else code
                    )
    for check in file.nodes(ast.Assert):
        if last_name(check.test) == "is_cuda":
            file.remove(check)


class _Rewrite:
    def __init__(self, file: PythonFile, context: Context) -> None:
        self.file, self.context = file, context

    def replace(self, kernel: KernelImport) -> bool:
        """Replace every use of one kernel, or none if any is not stock."""
        file = self.file
        if kernel.function:
            replacement = STOCK_CALLS.get((kernel.kernel, kernel.function))
            if replacement:
                module = "" if "." in replacement else f"{add_support(self.context, 'operators')}."
                file.move_import(kernel.alias, module + replacement)
            return bool(replacement) and kernel.kernel != "compiling_info"
        functions: dict[ast.ClassDef, str] = {}
        attributes: dict[ast.Attribute, str] = {}
        for use in file.references(kernel.module):
            owner, attribute = file.enclosing(use, ast.ClassDef), file.parent(use)
            if owner and (replacement := _stock_function(owner, kernel.kernel)):
                if not self._is_replaceable(owner, replacement):
                    return False
                functions[owner] = replacement
            elif (
                isinstance(attribute, ast.Attribute)
                and (kernel.kernel, attribute.attr) in STOCK_CALLS
            ):
                attributes[attribute] = STOCK_CALLS[kernel.kernel, attribute.attr]
            else:
                return False
        for function, replacement in functions.items():
            self._replace_function(function, replacement)
        for attribute, replacement in attributes.items():
            self._replace_attribute(attribute, replacement)
        file.drop_import(kernel.alias)
        return True

    def _is_replaceable(self, function: ast.ClassDef, replacement: str) -> bool:
        file = self.file
        if self.context.origin(file.path, function.name) is Origin.STOCK:
            return True
        if own := next(_own_arithmetic(file, function), None):
            message = f"{function.name} computes more than mmdet's did, so it keeps its old kernel"
            fix = f"call `{replacement}` of compat/operators.py in its place, and repeat this step"
            add_support(self.context, "operators")
            self.context.report(Safety.MANUAL, file.path, own, message, fix)
        return not own

    def _replace_function(self, function: ast.ClassDef, replacement: str) -> None:
        file = self.file
        if replacement == "legacy_focal_loss" and not self._sources_match(r"\(d \+ 1\)"):
            replacement = "focal_loss"
        if replacement == "roi_pool":
            message, fix = "RoIPool has no CPU kernel in mmcv", "use it on a GPU, or use RoIAlign"
            self.context.report(Safety.SAFE, file.path, function, message, fix)
        code = self._spelled(replacement)
        uses = [
            file.parent(use)
            for use in file.references(f"{file.name}.{function.name}")
            if function not in file.ancestors(use)
        ]
        applied = [use for use in uses if isinstance(use, ast.Attribute) and use.attr == "apply"]
        others = (one for one in self.context.python_files(function.name) if one.path != file.path)
        if len(applied) < len(uses) or any(one.mentions(function.name) for one in others):
            file.replace_statement(
                function, f"class {function.name}:\n    apply = staticmethod({code})"
            )
            return
        file.remove(function)
        for use in applied:
            file.replace(use, code)

    def _replace_attribute(self, attribute: ast.Attribute, replacement: str) -> None:
        call = self.file.parent(attribute)
        if not isinstance(call, ast.Call) or call.func is not attribute:
            self.file.replace(attribute, self._spelled(replacement))
            return
        arguments = [*map(self.file.code, call.args), *map(self.file.code, call.keywords)]
        if replacement in ("nms", "soft_nms") and not self._sources_match(r"x1_t \+ 1\)"):
            arguments.append("offset=0")
        if replacement == "nms" and not self._sources_match(r"\.sort\(0, false\)"):
            arguments.append("by_score=True")
        room = self.file.style.width - call.col_offset
        name, indent = self._spelled(replacement), self.file.indent(call)
        self.file.replace(call, self.file.style.bracketed(name, arguments, indent, room))

    def _sources_match(self, legacy: str) -> bool:
        """2.0 changed the arithmetic, and forks sit between releases: the sources decide."""
        folder = PurePosixPath(self.file.path).parent
        sources = self.context.matching(f"{folder}/src/*.cpp", f"{folder}/src/*.cu")
        if not sources:
            return self.context.project.origin.major < 2
        texts = (_C_COMMENT.sub("", self.context.read(path) or "") for path in sources)
        return any(re.search(legacy, text) for text in texts)

    def _spelled(self, replacement: str) -> str:
        if replacement.startswith("torch."):
            return self.file.require("torch") + replacement.removeprefix("torch")
        if "." in replacement:
            return self.file.require(replacement)
        return f"{self.file.require(add_support(self.context, 'operators'))}.{replacement}"


def _own_arithmetic(file: PythonFile, function: ast.ClassDef) -> Iterator[ast.AST]:
    """Where `forward` or `backward` computes with an argument or a result, outside the kernel."""
    for method in function.body:
        if not isinstance(method, ast.FunctionDef) or method.name not in ("forward", "backward"):
            continue
        returned = (n for one in file.nodes(ast.Return, method) for n in file.nodes(ast.Name, one))
        values = {one.arg for one in method.args.args[1:]} | {one.id for one in returned}
        values.discard(method.args.args[0].arg)
        names = (one for one in file.nodes(ast.Name, method) if one.id in values)
        yield from (use for use in names if not file.qualified(use) and _is_operand(file, use))


def _is_operand(file: PythonFile, use: ast.Name) -> bool:
    operation = next(one for one in file.ancestors(use) if not isinstance(one, ast.Subscript))
    call = file.enclosing(use, ast.Call)
    if file.enclosing(use, ast.Assert) or (call and last_name(call.func) in _HANDLING):
        return False
    match operation:
        case ast.Attribute():
            return call is not None and call.func is operation
        case ast.Call(function):
            return (file.qualified(function) or "").startswith("torch.")
    return isinstance(operation, ast.BinOp | ast.AugAssign)


def _stock_function(node: ast.ClassDef, kernel: str) -> str | None:
    forwards = (
        one for one in node.body if isinstance(one, ast.FunctionDef) and one.name == "forward"
    )
    signatures = [" ".join(one.arg for one in forward.args.args[1:]) for forward in forwards]
    for stock in STOCK_FUNCTIONS:
        same_kernel = stock.kernel == kernel.rpartition("_")[0]
        if same_kernel and stock.parameters in signatures and stock.class_name in (None, node.name):
            return stock.replacement
    return None
