"""Whether an expression is a tensor, and where it lives, as far as its function and class show."""

import ast
from collections.abc import Mapping
from enum import Enum

from migrate.api import PythonFile, dotted, keyword, last_name


class Place(Enum):
    CPU = "a tensor on the CPU"
    ANY_DEVICE = "a tensor that may be on the GPU"
    UNKNOWN = "perhaps no tensor"


Places = frozenset[Place]
Variable = ast.Name | ast.Attribute
CPU, ANY_DEVICE, UNKNOWN = (frozenset([place]) for place in Place)

FACTORIES = {
    *("arange", "linspace", "zeros", "ones", "full", "empty", "eye", "rand", "randn", "randint"),
    *("randperm", "from_numpy", "Tensor", "FloatTensor", "LongTensor", "IntTensor", "BoolTensor"),
    *("ByteTensor", "tensor"),
}
# These give one tensor, on the device of their first operand. numpy's arrays lack the first set.
ONLY_OF_TENSORS = {
    *("long", "int", "float", "bool", "byte", "half", "double", "unsqueeze", "expand", "expand_as"),
    *("view_as", "contiguous", "clone", "detach", "permute", "t", "sigmoid", "softmax", "clamp"),
    *("gt", "ge", "lt", "le", "eq", "ne", "gather", "index_select", "masked_select", "new_zeros"),
    *("new_ones", "new_full", "new_tensor", "zeros_like", "ones_like", "full_like", "type"),
}
SAME_PLACE = ONLY_OF_TENSORS | {
    *("view", "reshape", "squeeze", "flatten", "repeat", "transpose", "argmax", "argmin"),
    *("argsort", "sum", "mean", "any", "all", "abs", "exp", "log", "sqrt", "floor", "round"),
    *("cumsum", "flip", "cat", "stack", "logical_and", "logical_or", "logical_not"),
}
SEVERAL_TENSORS = {"topk", "sort", "max", "min", "where", "nonzero", "unique", "meshgrid"}
SIGNS_OF_A_TENSOR = ONLY_OF_TENSORS | {"device", "numel", "dim", "is_cuda", "topk", "size"}
# mmdet's, whose results are on the device of the boxes that they get.
OF_BOXES = {"anchor_inside_flags", "rotated_anchor_inside_flags", "bbox2roi", "bbox2distance"}
SUPPRESSIONS = {"batched_nms", "nms_rotated"}


class TensorPlaces:
    def __init__(self, file: PythonFile, given: Mapping[ast.arg, Places] | None = None) -> None:
        """`given` says where the arguments of one call are."""
        self.file = file
        self._given = {one.arg: places for one, places in (given or {}).items()}
        self._known: dict[ast.AST, Places] = {}
        self._names: dict[ast.AST, dict[str | None, list[Variable]]] = {}

    def of(self, node: ast.expr) -> Places:
        """Everything that the expression may be."""
        if node not in self._known:
            self._known[node] = frozenset()  # an attribute may be assigned from itself
            self._known[node] = self._evaluate(node)
        return self._known[node]

    def _evaluate(self, node: ast.expr) -> Places:
        match node:
            case ast.Call():
                return self._call(node)
            case ast.Subscript(value=whole):
                return self.of(whole) if self.of(whole) != UNKNOWN else self._each_result(whole)
            case ast.UnaryOp(op=ast.Invert() | ast.USub(), operand=operand):
                return self.of(operand)
            case ast.BinOp(left=left, right=right):
                return self._combined(left, right)
            case ast.Compare(ops=[operator], left=left, comparators=[right]):
                is_elementwise = not isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn)
                return self._combined(left, right) if is_elementwise else UNKNOWN
            case ast.IfExp(body=first, orelse=second):
                return self.of(first) | self.of(second)
            case ast.Name() | ast.Attribute():
                found = self._variable(node)
                if Place.UNKNOWN in found and self._is_used_as_tensor(node):
                    return found - UNKNOWN | ANY_DEVICE
                return found
        return UNKNOWN

    def _combined(self, *operands: ast.expr) -> Places:
        tensors = [found for found in map(self.of, operands) if Place.UNKNOWN not in found]
        return CPU if CPU in tensors else frozenset().union(*tensors) or UNKNOWN

    def _call(self, call: ast.Call) -> Places:
        name, in_torch = last_name(call.func), self._is_torch_function(call)
        device = keyword(call, "device")
        if in_torch and name in FACTORIES:
            has_options = any(one.arg is None for one in call.keywords)
            return ANY_DEVICE if has_options else _named_device(device) if device else CPU
        if (self.file.qualified(call.func) or "").rpartition(".")[2] in OF_BOXES and call.args:
            return CPU if self.of(call.args[0]) == CPU else ANY_DEVICE
        if (method := self._own_method(call)) is not None:
            results = (one.value for one in self.file.nodes(ast.Return, method))
            return frozenset().union(*(self.of(one) if one else UNKNOWN for one in results))
        operand = self._first_operand(call)
        if operand is None:
            return UNKNOWN
        found = self.of(operand)
        if name == "cpu":
            return CPU
        if name in ("to", "cuda", "type_as"):
            target = device or next(iter(call.args), None)
            is_type = target and (self.file.qualified(target) or "").startswith("torch.")
            return found if is_type else _named_device(target) if found != UNKNOWN else UNKNOWN
        as_tuple = keyword(call, "as_tuple")
        one_list = name == "nonzero" and (not as_tuple or ast.unparse(as_tuple) == "False")
        if name in SAME_PLACE or one_list:
            if device:
                return _named_device(device)
            is_tensor = in_torch or name in ONLY_OF_TENSORS or as_tuple
            return found - UNKNOWN | ANY_DEVICE if is_tensor and Place.UNKNOWN in found else found
        return UNKNOWN

    def _own_method(self, call: ast.Call) -> ast.FunctionDef | None:
        match call.func:
            case ast.Attribute(ast.Name("self"), name) if owner := self.file.enclosing(
                call, ast.ClassDef
            ):
                methods = (one for one in owner.body if isinstance(one, ast.FunctionDef))
                return next((one for one in methods if one.name == name), None)
        return None

    def _each_result(self, node: ast.expr) -> Places:
        """For a call that returns several tensors, such as values and indices."""
        if not isinstance(node, ast.Call):
            return UNKNOWN
        name, operand = last_name(node.func), self._first_operand(node)
        if name in SUPPRESSIONS:
            return ANY_DEVICE
        if operand is None or name not in SEVERAL_TENSORS:
            return UNKNOWN
        found = self.of(operand)
        is_tensor = name == "topk" or self._is_torch_function(node) or keyword(node, "dim")
        return ANY_DEVICE if is_tensor and found == UNKNOWN else found

    def _is_torch_function(self, call: ast.Call) -> bool:
        return (self.file.qualified(call.func) or "").rpartition(".")[0] == "torch"

    def _first_operand(self, call: ast.Call) -> ast.expr | None:
        if self._is_torch_function(call):
            first = next(iter(call.args), None)
            return (
                first.elts[0] if isinstance(first, ast.List | ast.Tuple) and first.elts else first
            )
        is_method = isinstance(call.func, ast.Attribute) and not self.file.qualified(call.func)
        return call.func.value if is_method else None  # type: ignore[attr-defined]

    def _variable(self, use: Variable) -> Places:
        """The values that can arrive here: going back, up to an assignment that always runs."""
        file, found = self.file, frozenset[Place]()
        scope = file.enclosing(use, ast.FunctionDef) or file.tree
        around = set(file.ancestors(use))
        for target in reversed(self._targets(use, scope)):
            statement = file.statement(target)
            if statement in around and not isinstance(statement, ast.Assign | ast.AugAssign):
                return found | UNKNOWN  # the variable of a loop, a `with` or a comprehension
            if file.span(statement)[1] <= file.span(use)[0]:
                found |= self._assigned(target)
                if around.intersection(file.block(statement)):
                    return found
        if isinstance(use, ast.Name) and use.id in self._given:
            return found | self._given[use.id]
        if isinstance(use, ast.Attribute) and (owner := file.enclosing(use, ast.ClassDef)):
            targets = self._targets(use, owner) if isinstance(use.value, ast.Name) else []
        else:
            is_global = scope is not file.tree and file.scope_of(use) is file.tree
            targets = self._targets(use, file.tree) if is_global else []
            targets = [one for one in targets if file.scope_of(one) is file.tree]
        return found.union(*map(self._assigned, targets)) if targets else found | UNKNOWN

    def _targets(self, use: Variable, scope: ast.AST) -> list[ast.expr]:
        return [
            node
            for node in self._uses(use, scope)
            if isinstance(node.ctx, ast.Store)
            and not isinstance(self.file.parent(node), ast.AugAssign)
        ]

    def _uses(self, like: Variable, scope: ast.AST) -> list[Variable]:
        if scope not in self._names:
            self._names[scope] = {}
            nodes: list[Variable] = [*self.file.nodes(ast.Name, scope)]
            for node in nodes + self.file.nodes(ast.Attribute, scope):
                self._names[scope].setdefault(dotted(node), []).append(node)
        return self._names[scope].get(dotted(like) or "", [])

    def _assigned(self, target: ast.expr) -> Places:
        match above := self.file.parent(target):
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return self.of(value)
            case ast.Tuple(elts=targets) if isinstance(
                whole := self.file.parent(above), ast.Assign
            ):
                if isinstance(whole.value, ast.Tuple) and len(whole.value.elts) == len(targets):
                    return self.of(whole.value.elts[targets.index(target)])
                return self._each_result(whole.value)
        return UNKNOWN

    def _is_used_as_tensor(self, node: Variable) -> bool:
        """For an argument: something is asked of it that only a tensor has, whatever the path."""
        function = self.file.enclosing(node, ast.FunctionDef)
        for use in self._uses(node, function) if function else ():
            asked = self.file.parent(use)
            if not isinstance(asked, ast.Attribute) or asked.attr not in SIGNS_OF_A_TENSOR:
                continue
            is_called = isinstance(call := self.file.parent(asked), ast.Call) and call.func is asked
            always = self.file.parent(self.file.statement(use)) is function
            if (
                always
                and (is_called or asked.attr != "size")
                and Place.UNKNOWN in self._variable(use)
            ):
                return True
        return False


def _named_device(device: ast.expr | None) -> Places:
    return CPU if isinstance(device, ast.Constant) and device.value == "cpu" else ANY_DEVICE
