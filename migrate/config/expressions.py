"""Evaluate a config's expressions without running them."""

from __future__ import annotations

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from typing import Any

import migrate.config.operations as operations
from migrate.config.operations import Module, Refused, size_of
from migrate.config.source import Source, is_dict_call
from migrate.config.values import Fixed, Items, Origin, Section, tracked

BASE = "_base_"
_MAX_STEPS = 500_000
_BASE_REFERENCE = re.compile(r"\{\{\s*_base_\.([\w.]+)\s*\}\}")
_DESCRIPTIONS = {ast.Lambda: "a lambda", ast.Set: "a set", ast.SetComp: "a set"}
#: What evaluating a faulty expression can raise.
FAULTS = (Refused, ArithmeticError, LookupError, TypeError, ValueError, AttributeError)


class BaseReference(str):
    """`{{_base_.a.b}}`. As in mmengine, it is a string until the whole file has run."""

    keys: list[str]

    def resolve(self, base: Any) -> Any:
        for key in self.keys:
            if not isinstance(base, dict) or key not in base:
                raise Refused(f"its bases define no `{'.'.join(self.keys)}`")
            base = base[key]
        return base


def root_name(node: ast.expr) -> str | None:
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


class Evaluator:
    def __init__(self, source: Source, names: MutableMapping[str, Any], *, pure: bool) -> None:
        self.source, self.names, self.pure = source, names, pure
        self.steps = 0
        self.reads: list[str] = []
        self.writes: set[str] = set()
        #: The environment variables that were read, with their lines.
        self.environment: dict[str, int] = {}

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > _MAX_STEPS:
            raise Refused(f"it takes more than {_MAX_STEPS:,} steps")

    def measured(self, value: Any) -> Any:
        self.spend(size_of(value))
        return value

    def value(self, node: ast.expr) -> Any:
        self.spend(1)
        handler = _HANDLERS.get(type(node))
        if handler is None:
            raise Refused(f"it uses {_DESCRIPTIONS.get(type(node), type(node).__name__)}")
        return handler(self, node)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
            if not isinstance(self.names, ChainMap):
                self.writes.add(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            for part, item in zip(target.elts, self.measured(value), strict=True):
                self.bind(part, item)
        elif isinstance(target, ast.Subscript | ast.Attribute):
            owner, key = self.mutated(target)
            owner[key] = value
        else:
            raise Refused("it unpacks with `*`")

    def mutated(self, target: ast.Subscript | ast.Attribute) -> tuple[Any, Any]:
        """The container and key that an assignment or `del` changes."""
        self._note_mutation(target)
        owner = self.value(target.value)
        if not isinstance(owner, dict | list):
            raise Refused("it assigns into something that is no dict or list")
        if isinstance(target, ast.Attribute):
            return owner, target.attr
        return owner, self.measured(self.value(target.slice))

    def _note_mutation(self, node: ast.expr) -> None:
        if self.pure:
            raise Refused("it changes a variable")
        self.writes.update(filter(None, [root_name(node)]))

    def _Constant(self, node: ast.Constant) -> Any:
        value = node.value
        if isinstance(value, str) and "{{" in value and _BASE_REFERENCE.search(value):
            raise Refused("it has `{{_base_...}}` inside a string")
        return value

    def _Name(self, node: ast.Name) -> Any:
        if node.id in self.names:
            self.reads.append(node.id)
            return self.names[node.id]
        if node.id in operations.FUNCTIONS:
            raise Refused(f"it passes the function `{node.id}` around")
        raise Refused(f"it uses `{node.id}`, which the file does not define")

    def _Set(self, node: ast.Set) -> Any:
        match = _BASE_REFERENCE.fullmatch(self.source.text_of(node))
        if match is None:
            return set(self.measured(self._elements(node.elts)))
        reference = BaseReference(f"_{match[1]}_000000")
        reference.keys = match[1].split(".")
        self.reads.append(BASE)
        return reference

    def _elements(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items.extend(self.measured(self.value(node.value)))
            else:
                items.append(self.value(node))
        return items

    def _List(self, node: ast.List | ast.Tuple) -> Any:
        result = (Items if isinstance(node, ast.List) else Fixed)(self._elements(node.elts))
        result.literal = Origin(self.source, node)
        return result

    _Tuple = _List

    def _section(self, node: ast.expr, entries: list[tuple[Any, ast.expr]]) -> Section:
        result = Section()
        result.literal = Origin(self.source, node)
        for index, (key, child) in enumerate(entries):
            if key is ...:
                result.update(self.measured(self.value(child)))
            else:
                result[tracked(key, Origin(self.source, child, node, index))] = self.value(child)
        return result

    def _Dict(self, node: ast.Dict) -> Any:
        keys = [... if key is None else self.measured(self.value(key)) for key in node.keys]
        return self._section(node, list(zip(keys, node.values, strict=True)))

    def _Call(self, node: ast.Call) -> Any:
        callee = node.func
        entries = [(keyword.arg or ..., keyword.value) for keyword in node.keywords]
        if is_dict_call(node) and "dict" not in self.names:
            if len(node.args) > 1:
                raise Refused("it passes `dict` several arguments")
            return self._section(node, [*((..., part) for part in node.args), *entries])
        if isinstance(callee, ast.Name) and callee.id not in self.names:
            if callee.id not in operations.FUNCTIONS:
                raise Refused(f"it calls `{callee.id}`")
            function = operations.FUNCTIONS[callee.id]
        elif isinstance(callee, ast.Attribute):
            owner = self.value(callee.value)
            if not isinstance(owner, Module):
                return self._call_method(node, owner, callee.attr, entries)
            function = _member(owner, callee.attr)
        else:
            function = self.value(callee)
        arguments, options = self._elements(node.args), self._section(node, entries)
        self.measured([arguments, options])
        if function is operations.unset_variable:
            self.environment[str(arguments[0])] = node.lineno
        return self.measured(function(*arguments, **options))

    def _call_method(self, node: ast.Call, owner: Any, name: str, entries: Any) -> Any:
        if name in operations.MUTATORS:
            self._note_mutation(node)
        arguments, options = self._elements(node.args), self._section(node, entries)
        self.measured([arguments, options, None if name == "append" else owner])
        return self.measured(operations.call_method(owner, name, arguments, options))

    def _Attribute(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if isinstance(owner, Module):
            return _member(owner, node.attr)
        if isinstance(owner, dict) and node.attr in owner and not hasattr(dict, node.attr):
            return owner[node.attr]
        raise Refused(f"it reads the attribute `{node.attr}`")

    def _Subscript(self, node: ast.Subscript) -> Any:
        owner = self.value(node.value)
        if isinstance(owner, Module):
            raise Refused(f"it reads `{owner.name}` without a default")
        result = owner[self.measured(self.value(node.slice))]
        return self.measured(result) if isinstance(node.slice, ast.Slice) else result

    def _Slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self.value(part) for part in (node.lower, node.upper, node.step)))

    def _BinOp(self, node: ast.BinOp) -> Any:
        left, right = self.value(node.left), self.value(node.right)
        return self.measured(operations.binary(node.op, left, right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        return operations.UNARY[type(node.op)](self.value(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        for part in node.values:
            result = self.value(part)
            if bool(result) == isinstance(node.op, ast.Or):
                break
        return result

    def _Compare(self, node: ast.Compare) -> Any:
        left = self.measured(self.value(node.left))
        for op, part in zip(node.ops, node.comparators, strict=True):
            right = self.measured(self.value(part))
            if isinstance(op, ast.Is | ast.IsNot) and not isinstance(right, bool | None):
                raise Refused("it compares values with `is`")
            if not operations.COMPARISONS[type(op)](left, right):
                return False
            left = right
        return True

    def _IfExp(self, node: ast.IfExp) -> Any:
        return self.value(node.body if self.value(node.test) else node.orelse)

    def _JoinedStr(self, node: ast.JoinedStr) -> Any:
        return self.measured("".join(self.value(part) for part in node.values))

    def _FormattedValue(self, node: ast.FormattedValue) -> Any:
        value = self.measured(self.value(node.value))
        if node.conversion != -1:
            value = {"s": str, "r": repr, "a": ascii}[chr(node.conversion)](value)
        spec = self.value(node.format_spec) if node.format_spec else ""
        operations.check_format(spec)
        return format(value, spec)

    def _rounds(self, generators: list[ast.comprehension]) -> Iterator[None]:
        if not generators:
            yield None
            return
        for item in list(self.measured(self.value(generators[0].iter))):
            self.bind(generators[0].target, item)
            if all(self.value(condition) for condition in generators[0].ifs):
                yield from self._rounds(generators[1:])

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        outer, self.names = self.names, ChainMap({}, self.names)
        try:
            if isinstance(node, ast.DictComp):
                return Section(
                    (self.measured(self.value(node.key)), self.value(node.value))
                    for _ in self._rounds(node.generators)
                )
            return Items(self.value(node.elt) for _ in self._rounds(node.generators))
        finally:
            self.names = outer

    _GeneratorExp = _DictComp = _ListComp


_HANDLERS = {kind: vars(Evaluator).get(f"_{kind.__name__}") for kind in ast.expr.__subclasses__()}


def _member(module: Module, name: str) -> Any:
    if name not in module.members:
        raise Refused(f"it uses `{module.name}.{name}`")
    return module.members[name]
