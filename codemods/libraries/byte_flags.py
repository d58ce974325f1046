import ast
from collections.abc import Iterator

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile, keyword, last_name

_FILLED = ("zeros", "ones", "new_zeros", "new_ones")
_FLAGS = """
    import torch


    def inside(boxes, width, count):
        valid = torch.zeros(len(boxes), dtype=torch.{0})
        valid[:count] = 1
        return valid & (boxes[:, 2] < width).type(torch.{0})
    """
_OLD = _FLAGS.format("uint8")


class ByteFlags(OwnCodeCodemod):
    """Make flags boolean where code from before torch 1.2 keeps them as bytes.

    Torch now refuses to assign through a byte mask, and `~` on bytes no longer negates: it gives
    254 and 255, which are both true. Flags are known by being combined with `&`, `|` or `~`.
    Nothing changes if the project subtracts such flags from 1, which booleans do not allow.
    """

    id = "byte-flags"
    version = "2.x"
    triggers = ("uint8",)
    examples = (
        Example(_OLD, _FLAGS.format("bool")),
        Example(_OLD, origin="2.20"),
        Example(_OLD, given={"b.py": "outside = 1 - inside_flags\n"}),
        Example("import torch\n\n\ndef blank():\n    return torch.zeros(9, dtype=torch.uint8)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        if context.project.origin.major < 2:
            for kind in _types_of_flags(file):
                if not context.once(_subtracts_flags):
                    file.replace(kind, f"{file.code(kind.value)}.bool")


def _types_of_flags(file: PythonFile) -> Iterator[ast.Attribute]:
    for kind in file.references("torch.uint8"):
        call, function = file.enclosing(kind, ast.Call), file.enclosing(kind, ast.FunctionDef)
        if not (call and function and isinstance(kind, ast.Attribute)):
            continue
        is_filled = last_name(call.func) in _FILLED and keyword(call, "dtype") is kind
        is_test = isinstance(getattr(call.func, "value", None), ast.Compare)
        steps: list[ast.BinOp | ast.UnaryOp] = [*file.nodes(ast.BinOp, function)]
        steps += file.nodes(ast.UnaryOp, function)
        is_logic = any(isinstance(one.op, ast.BitAnd | ast.BitOr | ast.Invert) for one in steps)
        if (is_filled or is_test) and is_logic and not any(map(_subtracted_from_one, steps)):
            yield kind


def _subtracted_from_one(node: ast.expr) -> str | None:
    match node:
        case ast.BinOp(ast.Constant(1), ast.Sub(), operand):
            return ast.unparse(operand)
    return None


def _subtracts_flags(context: Context) -> bool:
    words = ("valid", "inside")
    sums = (one for file in context.python_files(*words) for one in file.nodes(ast.BinOp))
    return any(word in text for text in map(_subtracted_from_one, sums) if text for word in words)
