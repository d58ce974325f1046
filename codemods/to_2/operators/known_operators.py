"""Copies of well-known kernels."""

from codemods.shared.support import add_support, is_support, use_support
from codemods.to_2.operators.extensions import Extension, build_command, extensions
from codemods.to_2.operators.kernel_imports import (
    KernelImport,
    bind_instead,
    kernel_imports,
    swig_wrapper,
)
from codemods.to_2.operators.recognition import closest_operator
from codemods.to_2.operators.stock_operators import STOCK_MODULES
from codemods.to_2.operators.well_known import Operator
from migrate.api import Codemod, Context, Example, PythonFile, Safety, Shape

# Written for the examples and the tests, and known like any other version of this operator.
EXAMPLE_KERNEL = """
#include <torch/extension.h>

std::vector<at::Tensor> forward(at::Tensor x) { return {std::get<0>(x.cummax(2))}; }

std::vector<at::Tensor> backward(at::Tensor x, at::Tensor gradient) {
  auto result = at::zeros_like(x);
  for (int64_t row = 0; row < x.size(2); ++row) {
    result.scatter_add_(2, x.narrow(2, 0, row + 1).argmax(2, true), gradient.narrow(2, row, 1));
  }
  return {result};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("forward", &forward);
  m.def("backward", &backward);
}
"""
_SETUP = {"ops/setup.py": "setup(ext_modules=[CppExtension('pool', ['pool.cpp'])])\n"}
_USE = "import pool\n\nprint(pool.forward(x))\n"


class KnownOperators(Codemod):
    """Replace a copy of a well-known kernel by mmcv's or by plain torch.

    It is known by the functions that it binds and by a fingerprint of its sources. Only the import
    changes: the replacement has the kernel's functions and conventions, so the project's own
    modules and autograd Functions stay. A copy that was edited is kept, and the edit is shown.
    """

    id = "known-operators"
    version = "2.x"
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(
            _USE,
            "from mmdet.compat.corner_pools import bottom_pool as pool\n\nprint(pool.forward(x))\n",
            given={**_SETUP, "ops/pool.cpp": EXAMPLE_KERNEL},
            findings=(Safety.SAFE,),
        ),
        Example(
            _USE,
            given={**_SETUP, "ops/pool.cpp": EXAMPLE_KERNEL.replace("row + 1", "row + 2")},
            findings=(Safety.REVIEW,),
        ),
        Example(_USE, given={**_SETUP, "ops/pool.cpp": "int forward(int x) { return x; }\n"}),
    )

    def run(self, context: Context) -> None:
        built = extensions(context)
        names = [one.name for one in built]
        for extension in built:
            is_clear = names.count(extension.name) == 1 and extension.name not in STOCK_MODULES
            if not (extension.name and is_clear and context.selected(extension.script)):
                continue
            match = closest_operator(context, extension)
            for edit in match.departures if match else ():
                assert match
                message = (
                    f"{extension.name} is an edited copy of {match.operator.title}: {edit.what}"
                )
                fix = "it is kept, and ported; nothing stands in for it"
                context.report(Safety.REVIEW, edit.path, edit.line, message, fix)
            if match and not match.departures:
                _replace(context, extension, match.operator)


def _replace(context: Context, extension: Extension, operator: Operator) -> None:
    def visit(file: PythonFile) -> None:
        for kernel in kernel_imports(file, context):
            # A function cannot be imported from an object.
            if kernel.kernel == extension.name and not (kernel.function and inner):
                _rebind(context, file, kernel, extension, operator)
                users.append(file.path)

    users: list[str] = []
    inner = operator.replacement.partition(".")[2]
    if wrapper := swig_wrapper(context, extension):
        names = ", ".join(("VectorDouble", *operator.functions))
        context.write(wrapper, f"from {add_support(context, operator.module)} import {names}\n")
        users.append(wrapper)
    for path in context.code_paths(extension.name):
        if context.selected(path) and not is_support(context, path):
            context.edit(path, visit)
    if users:
        message = f"{extension.name} is a copy of {operator.title}, and is replaced"
        place = f"by {operator.place(context)} ({operator.cost})"
        context.report(Safety.SAFE, users[0], 1, f"{message} {place}")


def _rebind(
    context: Context,
    file: PythonFile,
    kernel: KernelImport,
    extension: Extension,
    operator: Operator,
) -> None:
    module = add_support(context, operator.module)
    if not operator.keeps_kernel:
        inner = kernel.function or operator.replacement.partition(".")[2]
        file.move_import(kernel.alias, f"{module}.{inner}".rstrip("."))
        return
    chooser = use_support(context, file, "accelerated.Accelerated")
    command = build_command(context, extension, kernel.module)
    arguments = [repr(kernel.module), file.require(module), f"build={command!r}"]
    bind_instead(file, kernel, chooser, arguments, f".{kernel.function}" if kernel.function else "")
