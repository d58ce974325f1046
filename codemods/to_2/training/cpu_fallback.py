"""Hard-coded GPUs."""

import ast
import re

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from codemods.shared.tracing import uses_of, values_of
from migrate.api import Context, Example, PythonFile, Shape, keyword, last_name

_GPU_NAME = re.compile(r"cuda(:\d+)?")
_ANSWERS = ("is_cuda", "device_count", "cuda", "IS_CUDA_AVAILABLE")
_GPU_ONLY_STATEMENTS = ("torch.cuda.synchronize", "torch.cuda.set_device")


class CpuFallback(OwnCodeCodemod):
    """Use the CPU on a machine without CUDA, and the GPU exactly as before on one with it.

    Code that already asks whether there is a GPU is left alone.
    """

    id = "cpu-fallback"
    version = "2.x"
    shapes = (Shape.FORK,)
    triggers = ("cuda", "get_device")
    examples = (
        Example(
            """
            import torch

            def anchors(size, device='cuda'):
                ones = (torch.ones(size) * 2).cuda(0)
                return ones.to(torch.cuda.current_device())
            """,
            """
            import torch

            from mmdet.compat.devices import default_device, to_device

            def anchors(size, device=default_device()):
                ones = to_device(torch.ones(size) * 2, 0)
                return ones.to(default_device())
            """,
        ),
        Example(
            """
            import torch

            def like(boxes):
                device = boxes.get_device()
                torch.cuda.synchronize()
                return torch.zeros(4).to(device)
            """,
            """
            import torch

            def like(boxes):
                device = boxes.device
                if torch.cuda.is_available():
                    torch.cuda.synchronize()
                return torch.zeros(4).to(device)
            """,
        ),
        Example(
            """
            import torch

            if torch.cuda.is_available():
                model.cuda()
            print('cuda', x.get_device() + 1)
            """
        ),
        Example(
            "import torch\n\nx = torch.cuda.FloatTensor(4)\n",
            "from mmdet.compat.devices import tensor_types\n\nx = tensor_types().FloatTensor(4)\n",
        ),
        Example(
            """
            import torch

            number = torch.cuda.current_device()
            place = torch.device('cuda', number)
            """,
            """
            import torch

            from mmdet.compat.devices import default_device, device_number

            number = device_number()
            place = default_device(torch.device('cuda', number))
            """,
        ),
        Example("import torch\n\non_gpu = isinstance(x, (torch.cuda.FloatTensor, ))\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if file.path.rpartition("/")[2] == "setup.py":
            return
        for call in file.calls_named("cuda"):
            if isinstance(call.func, ast.Attribute) and _needs_gpu(file, call):
                _wrap_move(file, call, call.func, use_support(context, file, "devices.to_device"))
        for node, argument in _named_devices(file):
            if _needs_gpu(file, node):
                function = use_support(context, file, "devices.default_device")
                file.replace(node, f"{function}({argument})")
        for call in file.calls("torch.cuda.current_device"):
            if _numbers_a_device(file, call) and _needs_gpu(file, call):
                file.replace(call.func, use_support(context, file, "devices.device_number"))
        for call in file.calls_named("get_device"):
            _use_device_object(file, call)
        for call in file.calls(*_GPU_ONLY_STATEMENTS):
            statement = file.statement(call)
            if isinstance(statement, ast.Expr) and _needs_gpu(file, call):
                guard = f"if {file.require('torch')}.cuda.is_available():"
                file.replace_statement(statement, f"{guard}\n    {ast.unparse(statement)}")
        for node in file.nodes(ast.Attribute):
            is_type = node.attr.endswith("Tensor") and file.qualified(node.value) == "torch.cuda"
            if is_type and _needs_gpu(file, node) and not _is_asked_about(file, node):
                file.replace(node.value, f"{use_support(context, file, 'devices.tensor_types')}()")


def _numbers_a_device(file: PythonFile, call: ast.Call) -> bool:
    """Whether the number goes through a variable into `torch.device('cuda', number)`."""
    match file.parent(call):
        case ast.Assign([ast.Name() as target]):
            makers = file.calls("torch.device")
            numbers = [keyword(one, "index", 1) for one in makers]
            return any(use in numbers for use in uses_of(file, target))
    return False


def _is_asked_about(file: PythonFile, kind: ast.Attribute) -> bool:
    """A test for a GPU's tensor type must go on failing on the CPU."""
    above = next(one for one in file.ancestors(kind) if not isinstance(one, ast.Tuple | ast.List))
    return isinstance(above, ast.Compare) or above in file.calls_named("isinstance")


def _needs_gpu(file: PythonFile, node: ast.expr) -> bool:
    """False where the code around has already asked whether there is one."""
    for above in file.ancestors(node):
        if isinstance(above, ast.If | ast.IfExp) and _asks_for_gpu(file, above.test):
            return False
        if isinstance(above, ast.Call) and last_name(above.func) == "default_device":
            return False
        if isinstance(above, ast.FunctionDef):
            earlier = (one for one in above.body if (one.end_lineno or 0) < node.lineno)
            leaves_early = any(_leaves_without_gpu(file, one) for one in earlier)
            if leaves_early or above.name == "cuda":
                return False
    return True


def _asks_for_gpu(file: PythonFile, test: ast.expr) -> bool:
    match test:
        case ast.BoolOp(values=parts) | ast.Tuple(parts) | ast.List(parts):
            return any(_asks_for_gpu(file, one) for one in parts)
        case ast.Compare(left, _, others):
            return any(_asks_for_gpu(file, one) for one in (left, *others))
        case ast.UnaryOp(operand=inner) | ast.Call(ast.Attribute(inner, "is_available")):
            return _asks_for_gpu(file, inner)
        case ast.Call(function):
            return last_name(function) == "device_count"
        case ast.Constant(value):
            return value in ("cpu", "cuda")
        case ast.Name() if values := values_of(file, test):
            return any(_asks_for_gpu(file, one) for one in values)
    return last_name(test) in _ANSWERS


def _leaves_without_gpu(file: PythonFile, statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or not _asks_for_gpu(file, statement.test):
        return False
    last = statement.body[-1]
    return isinstance(last, ast.Return | ast.Raise) or file.mentions("skip", within=last)


def _wrap_move(file: PythonFile, call: ast.Call, method: ast.Attribute, function: str) -> None:
    start, end = file.span(call)
    receiver = file.code(method.value)
    if isinstance(method.value, ast.Call) and "\n" in receiver:
        # Inserting around it would leave the call's own continuation lines misaligned.
        receiver = re.sub(r"\n", f"\n{file.style.indent}", receiver)
    arguments = [*map(file.code, call.args), *map(file.code, call.keywords)]
    room = file.style.width - call.col_offset
    code = f"{function}({', '.join([receiver, *arguments])})"
    if "\n" in receiver or len(code) > max(room, end - start + 8):
        code = file.style.bracketed(function, [receiver, *arguments], file.indent(call), room)
    file.splice(start, end, code)


def _named_devices(file: PythonFile) -> list[tuple[ast.expr, str]]:
    """Expressions that name a GPU as a device, each with the argument that keeps that GPU."""
    found: list[tuple[ast.expr, str]] = []
    for call in file.calls("torch.device"):
        if call.args and _GPU_NAME.match(str(getattr(call.args[0], "value", ""))):
            found.append((call, file.code(call)))
    for node in file.nodes(ast.Constant):
        names_gpu = isinstance(node.value, str) and _GPU_NAME.fullmatch(node.value)
        if names_gpu and _is_used_as_device(file, node):
            found.append((node, "" if node.value == "cuda" else file.code(node)))
    for call in file.calls("torch.cuda.current_device"):
        if _is_used_as_device(file, call):
            found.append((call, ""))
    return found


def _is_used_as_device(file: PythonFile, node: ast.expr) -> bool:
    parent = file.parent(node)
    if isinstance(parent, ast.keyword):
        call = file.parent(parent)
        flags = [getattr(one, "value", None) for one in getattr(call, "args", ())]
        is_flag_default = parent.arg == "default" and "--device" in flags
        return is_flag_default or parent.arg in ("device", "map_location")
    if isinstance(parent, ast.Call):
        return last_name(parent.func) in ("to", "cuda", "to_device")
    if isinstance(parent, ast.Assign):
        if not isinstance(target := parent.targets[0], ast.Name):
            return last_name(target) == "device"
        # A number may be counted with; a GPU's name is good for nothing else.
        later = (use for use in uses_of(file, target) if use.lineno > node.lineno)
        return isinstance(node, ast.Constant) or all(_is_used_as_device(file, use) for use in later)
    if isinstance(parent, ast.arguments):
        positional = zip(reversed(parent.args), reversed(parent.defaults), strict=False)
        defaults = [*positional, *zip(parent.kwonlyargs, parent.kw_defaults, strict=True)]
        return any(name.arg == "device" and value is node for name, value in defaults)
    return False


def _use_device_object(file: PythonFile, call: ast.Call) -> None:
    """`get_device()` is -1 on the CPU, which nothing accepts as a device."""
    is_function = file.qualified(call.func) == "torch.get_device"
    tensor = keyword(call, "input", 0) if is_function else getattr(call.func, "value", None)
    if not isinstance(tensor, ast.Name | ast.Attribute | ast.Subscript):
        return
    if file.qualified(tensor) or (call.args and not is_function):
        return
    if _is_used_as_device(file, call):
        file.replace(call, f"{file.code(tensor)}.device")
