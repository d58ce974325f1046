"""Calls that old libraries accepted and new ones refuse or read differently."""

import ast

from codemods.shared.config_uses import is_config
from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.pruning import prune
from migrate.api import Context, Example, PythonFile, keyword, last_name

IMPAD = ("mmcv.impad", "mmcv.image.impad")
IMROTATE = ("mmcv.imrotate", "mmcv.image.imrotate")


class ChangedCalls(OwnCodeCodemod):
    """Adapt calls whose signature or strictness changed, keeping their result.

    `mmcv.impad` takes keywords; `torch.full` made floats from an integer; `masked_fill` wants a
    boolean mask; `view` refuses a slice of a transposed tensor; `linspace` wants an integer count;
    a convolution's inner forward takes the bias; `_specify_ddp_gpu_num` and `np.asscalar` are gone;
    `yaml.load` needs a loader. The config that is saved in a checkpoint is parsed on resuming,
    which `cfg.text` does not survive.
    """

    id = "changed-calls"
    version = "2.x"
    triggers = (
        *("impad", "imrotate", "full", "masked_fill", ".t(", "linspace", "asscalar", "yaml"),
        *("_specify_ddp_gpu_num", ".text", "conv2d_forward", "_conv_forward"),
    )
    examples = (
        Example(
            "import mmcv\n\npadded = mmcv.impad(img, size, 0)\n",
            "import mmcv\n\npadded = mmcv.impad(img, shape=size, pad_val=0)\n",
        ),
        Example(
            """
            import torch

            def accuracy(pred, target, k):
                correct = pred.t().eq(target)
                return correct[:k].view(-1).sum() / torch.full((1, ), 100)
            """,
            """
            import torch

            def accuracy(pred, target, k):
                correct = pred.t().eq(target)
                return correct[:k].reshape(-1).sum() / torch.full((1, ), 100.0)
            """,
        ),
        Example(
            "mask = load().byte()\nenergy.masked_fill_(mask, 0)\n",
            "mask = load().byte()\nenergy.masked_fill_(mask.bool(), 0)\n",
        ),
        Example(
            """
            layer = build()
            if name == 'SyncBN':
                layer._specify_ddp_gpu_num(1)
            """,
            "layer = build()\n",
        ),
        Example(
            """
            import numpy as np
            import yaml

            steps = np.linspace(0, 1, np.round(1 / step) + 1), np.asscalar(x)
            yaml.load(text)
            """,
            """
            import numpy as np
            import yaml

            steps = np.linspace(0, 1, int(np.round(1 / step) + 1)), x.item()
            yaml.load(text, Loader=yaml.FullLoader)
            """,
        ),
        Example(
            "meta = dict(config=cfg.text)\nprint(cfg.text)\n",
            "meta = dict(config=cfg.pretty_text)\nprint(cfg.text)\n",
        ),
        Example(
            "y = super().conv2d_forward(x, weight)\n",
            "y = super()._conv_forward(x, weight, bias=self.bias)\n",
        ),
        Example("import mmcv\n\nmmcv.impad(img, shape=size)\nx.masked_fill(x > 0, 1)\n"),
        Example("import torch\n\ntorch.full((1, ), 3)\n", origin="2.20"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        _pass_by_keyword(file)
        _loosen_tensor_calls(file)
        _mend_numpy_and_yaml(file)
        _drop_ddp_gpu_count(file)
        _pass_bias_to_convolution(file)
        _save_parsable_config(file, context)
        # From torch 1.5 on the call warned and then failed, so later code means what it says.
        if context.project.origin.major < 2 and context.project.reached < 2:
            _keep_float_fills(file)


def _pass_by_keyword(file: PythonFile) -> None:
    for call in file.calls(*IMPAD):
        if len(call.args) > 1:
            with file.edit_call(call) as edit:
                edit.name_positionals(("shape", "pad_val"), start=1)
    for call in file.calls(*IMROTATE):
        if len(call.args) == 6 and isinstance(getattr(call.args[5], "value", None), bool):
            with file.edit_call(call) as edit:
                edit.name_positionals(("auto_bound",), start=5)


def _loosen_tensor_calls(file: PythonFile) -> None:
    for call in file.calls_named("masked_fill", "masked_fill_"):
        match call.args:
            case [ast.Name() | ast.Attribute() | ast.Subscript() as mask, *_]:
                if not file.qualified(call.func) and file.mentions("byte", "uint8"):
                    file.replace(mask, f"{file.code(mask)}.bool()")
    for call in file.calls_named("view"):
        sliced = getattr(call.func, "value", None)
        function = file.enclosing(call, ast.FunctionDef)
        is_slice = isinstance(sliced, ast.Subscript) and isinstance(sliced.slice, ast.Slice)
        if is_slice and function and file.calls_named("t", within=function):
            end = file.span(call.func)[1]
            file.splice(end - len("view"), end, "reshape")


def _mend_numpy_and_yaml(file: PythonFile) -> None:
    for call in file.calls("numpy.linspace"):
        count = keyword(call, "num", 2)
        if count and last_name(getattr(count, "func", count)) != "int" and _is_float(file, count):
            file.replace(count, f"int({file.code(count)})")
    for call in file.calls("numpy.asscalar"):
        if len(call.args) == 1:
            code = file.code(call.args[0])
            is_atom = isinstance(call.args[0], ast.Name | ast.Attribute | ast.Call | ast.Subscript)
            file.replace(call, f"{code}.item()" if is_atom else f"({code}).item()")
    for call in file.calls("yaml.load"):
        if len(call.args) == 1 and not call.keywords and isinstance(call.func, ast.Attribute):
            with file.edit_call(call) as edit:
                edit.set("Loader", f"{file.code(call.func.value)}.FullLoader")


def _is_float(file: PythonFile, node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        sides = _is_float(file, node.left) or _is_float(file, node.right)
        return isinstance(node.op, ast.Div) or sides
    rounding = ("numpy.round", "numpy.ceil", "numpy.floor")
    return isinstance(node, ast.Call) and file.qualified(node.func) in rounding


def _drop_ddp_gpu_count(file: PythonFile) -> None:
    for call in file.calls_named("_specify_ddp_gpu_num"):
        statement = file.statement(call)
        guard = file.enclosing(call, ast.If)
        checked = guard and file.mentions("_specify_ddp_gpu_num", within=guard.test)
        if isinstance(statement, ast.Expr) and not checked:
            prune(file, [statement])


def _pass_bias_to_convolution(file: PythonFile) -> None:
    own = {function.name for function in file.nodes(ast.FunctionDef)}
    for call in file.calls_named(*{"conv2d_forward", "_conv_forward"} - own):
        match call.func:
            case ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super")) as owner):
                if len(call.args) + len(call.keywords) == 2:
                    with file.edit_call(call) as edit:
                        edit.rename(f"{file.code(owner)}._conv_forward")
                        edit.set("bias", "self.bias")


def _save_parsable_config(file: PythonFile, context: Context) -> None:
    for node in file.nodes(ast.Attribute):
        is_saved = node.attr == "text" and _key_given(file, node) == "config"
        if is_saved and is_config(file, context, node.value):
            file.replace(node, f"{file.code(node.value)}.pretty_text")


def _key_given(file: PythonFile, value: ast.expr) -> object:
    match file.parent(value):
        case ast.keyword(name):
            return name
        case ast.Assign([ast.Subscript(slice=ast.Constant(key))]):
            return key
        case ast.Dict(keys, values) if value in values:
            return getattr(keys[values.index(value)], "value", None)
    return None


def _keep_float_fills(file: PythonFile) -> None:
    for call in file.calls("torch.full"):
        fill = keyword(call, "fill_value", 1)
        number = fill.operand if isinstance(fill, ast.UnaryOp) else fill
        typed = any(argument.arg in ("dtype", "out", None) for argument in call.keywords)
        if isinstance(number, ast.Constant) and type(number.value) is int and not typed:
            file.replace(number, repr(float(number.value)))
