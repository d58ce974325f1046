"""Evaluate a config's expressions without running them."""

from __future__ import annotations

import ast
import copy
import inspect
import re
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from functools import reduce
from pathlib import PurePosixPath
from typing import Any

import migrate.config.operations as operations
from migrate.config.environment import OPEN, Expression, as_code
from migrate.config.operations import Refused, size_of
from migrate.config.source import Source, condition, is_dict_call, names_in
from migrate.config.values import Fixed, Items, Origin, Section, clone, nested, tracked

BASE = "_base_"
_MAX_STEPS = 500_000
_BASE_REFERENCE = re.compile(r"\{\{\s*_base_\.([\w.]+)\s*\}\}")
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


class Unknown(Exception):
    """An operand depends on the environment, so the operation is left to the config."""


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef | ast.Lambda
    signature: inspect.Signature
    #: The local names around its definition.
    scopes: list[MutableMapping[str, Any]]


def root_name(node: ast.expr) -> str | None:
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


class Evaluator(ABC):
    def __init__(self, source: Source, names: MutableMapping[str, Any], *, pure: bool) -> None:
        self.source, self.names, self.pure = source, names, pure
        self.globals = names
        self.steps = self.calls = 0
        self.reads: list[str] = []
        self.writes: set[str] = set()
        self.imported: set[str] = set()
        #: The statement does something outside the config, or checks something.
        self.has_effect = False

    @abstractmethod
    def call(self, function: Function, arguments: list[Any], options: dict[str, Any]) -> Any: ...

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
            raise Refused(f"it uses a {type(node).__name__}")
        try:
            return handler(self, node)
        except Unknown:
            return self.measured(Expression.from_node(_WithValues(self).visit(copy.deepcopy(node))))

    def known(self, *operands: Any) -> tuple[Any, ...]:
        """The operands, if none of them is an expression; they may hold some."""
        if any(isinstance(one, Expression) for one in operands):
            raise Unknown
        return operands

    def wholly_known(self, value: Any) -> Any:
        self.known(*nested(self.measured(value)))
        return value

    def settled(self, value: Any, use: str) -> Any:
        if isinstance(value, Expression):
            raise Refused(f"it {use} `{value.code}`, which only running it would tell")
        return value

    def truth(self, test: ast.expr) -> bool:
        """A condition on the environment counts as false; its other arm is migrated apart."""
        value, (code, sense) = self.value(test), condition(test)
        if isinstance(value, Expression) and code in self.source.conditions:
            return not sense
        return bool(self.settled(value, "chooses by"))

    def define(self, node: ast.FunctionDef | ast.Lambda) -> Function:
        given, kind = node.args, inspect.Parameter
        plain = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(plain) - len(given.defaults)), *given.defaults]
        groups: list[tuple[Any, list[Any], list[Any]]] = [
            (kind.POSITIONAL_OR_KEYWORD, plain, defaults),
            (kind.VAR_POSITIONAL, [given.vararg], [None]),
            (kind.KEYWORD_ONLY, given.kwonlyargs, given.kw_defaults),
            (kind.VAR_KEYWORD, [given.kwarg], [None]),
        ]
        parameters = [
            kind(one.arg, role, default=self.value(default) if default else kind.empty)
            for role, names, values in groups
            for one, default in zip(names, values, strict=True)
            if one
        ]
        scopes = self.names.maps[:-1] if isinstance(self.names, ChainMap) else []
        return Function(node, inspect.Signature(parameters), scopes)

    def _Lambda(self, node: ast.Lambda) -> Any:
        return self.define(node)

    def note_write(self, name: str) -> None:
        if self.names is self.globals:
            self.writes.add(name)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
            self.note_write(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            items = self.settled(self.measured(value), "unpacks")
            for part, item in zip(target.elts, items, strict=True):
                self.bind(part, item)
        elif isinstance(target, ast.Subscript | ast.Attribute):
            owner, key = self.mutated(target)
            owner[key] = value
        else:
            raise Refused("it unpacks with `*`")

    def mutated(self, target: ast.Subscript | ast.Attribute) -> tuple[Any, Any]:
        """The container and key that an assignment or `del` changes."""
        owner = self.value(target.value)
        if not isinstance(owner, Expression):
            self._note_mutation(target)
        if isinstance(owner, Expression):  # such as `os.environ['NAME'] = ...`
            self.has_effect, owner = True, {}
        if not isinstance(owner, dict | list):
            raise Refused("it assigns into something that is no dict or list")
        if isinstance(target, ast.Attribute):
            return owner, target.attr
        return owner, self._key(target.slice)

    def _note_mutation(self, node: ast.expr) -> None:
        if self.pure and not self.calls:
            raise Refused("it changes a variable")
        name = root_name(node)
        if name and not self._is_local(name):
            self.writes.add(name)

    def _is_local(self, name: str) -> bool:
        scopes = self.names.maps[:-1] if isinstance(self.names, ChainMap) else []
        return any(name in scope for scope in scopes)

    def _key(self, node: ast.expr) -> Any:
        return self.settled(self.measured(self.value(node)), "names a key by")

    def _Constant(self, node: ast.Constant) -> Any:
        value = node.value
        if type(value) is not str:
            return value
        if "{{" in value and _BASE_REFERENCE.search(value):
            raise Refused("it has `{{_base_...}}` inside a string")
        if OPEN in value:
            raise Refused(f"it has the character {OPEN} in a string")
        return value

    def _Name(self, node: ast.Name) -> Any:
        if self._is_local(node.id):
            return self.names[node.id]
        if node.id in self.names:
            self.reads.append(node.id)
            # A function may change what it reads, which a mere look at its result must not.
            return clone(self.names[node.id]) if self.pure and self.calls else self.names[node.id]
        if node.id in operations.BUILT_IN:
            return Expression.of(node.id)
        raise Refused(f"it uses `{node.id}`, which the file does not define")

    def _Set(self, node: ast.Set) -> Any:
        match = _BASE_REFERENCE.fullmatch(self.source.text_of(node))
        if match is None:
            return set(self.wholly_known(self._elements(node.elts)))
        reference = BaseReference(f"_{match[1]}_000000")
        reference.keys = match[1].split(".")
        self.reads.append(BASE)
        return reference

    def _elements(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items.extend(self.settled(self.measured(self.value(node.value)), "spreads"))
            else:
                items.append(self.value(node))
        return items

    def _List(self, node: ast.List | ast.Tuple) -> Any:
        result = (Items if isinstance(node, ast.List) else Fixed)(self._elements(node.elts))
        result.literal = Origin(self.source, node)
        return result

    _Tuple = _List

    def _section(self, node: ast.expr, entries: list[tuple[Any, ast.expr]]) -> Section:
        result, source = Section(), self.source
        result.literal = Origin(source, node)
        for index, (key, child) in enumerate(entries):
            value = self.value(child)
            if key is ...:
                result.update(self.settled(self.measured(value), "spreads"))
            elif self.pure:  # only its value is asked for
                result[key] = value
            else:
                result[tracked(key, Origin(source, child, node, index))] = value
        return result

    def _Dict(self, node: ast.Dict) -> Any:
        keys = [... if key is None else self._key(key) for key in node.keys]
        return self._section(node, list(zip(keys, node.values, strict=True)))

    def _Call(self, node: ast.Call) -> Any:
        callee = node.func
        entries = [(keyword.arg or ..., keyword.value) for keyword in node.keywords]
        if is_dict_call(node) and "dict" not in self.names:
            if len(node.args) > 1:
                raise Refused("it passes `dict` several arguments")
            return self._section(node, [(..., node.args[0]), *entries] if node.args else entries)
        if isinstance(callee, ast.Name) and not (
            callee.id in self.names or callee.id in operations.BUILT_IN
        ):
            raise Refused(f"it calls `{callee.id}`")
        if isinstance(callee, ast.Attribute):
            owner = self.value(callee.value)
            if not isinstance(owner, Expression):
                return self._call_method(node, owner, callee.attr, entries)
            name = f"{owner.code}.{callee.attr}"
        elif isinstance(function := self.value(callee), Function):
            return self.call(function, self._elements(node.args), self._section(node, entries))
        else:
            name = function.code
        if name not in operations.FUNCTIONS:
            raise Unknown
        arguments, options = self._elements(node.args), self._section(node, entries)
        self.measured([arguments, options])
        if name == "isinstance":
            self.known(arguments[0])
        elif name in operations.STRUCTURAL:
            self.known(*arguments)
        else:
            self.wholly_known([arguments, options])
        return self.measured(operations.FUNCTIONS[name](*arguments, **options))

    def _call_method(self, node: ast.Call, owner: Any, name: str, entries: Any) -> Any:
        if isinstance(owner, PurePosixPath) and name not in operations.PATH_MEMBERS:
            raise Unknown
        arguments, options = self._elements(node.args), self._section(node, entries)
        self.measured([arguments, options, None if name == "append" else owner])
        if name in operations.MUTATORS and not isinstance(owner, str):
            self._note_mutation(node)
            for argument in arguments[: name != "append"]:
                self.settled(argument, f"calls `{name}` with")
        elif isinstance(owner, dict):
            self.known(*arguments[:1])
        elif name != "copy":
            self.wholly_known([owner, arguments, options])
        return self.measured(operations.call_method(owner, name, arguments, options))

    def _Attribute(self, node: ast.Attribute) -> Any:
        owner = self.value(node.value)
        if isinstance(owner, Expression):
            member = Expression.of(f"{{}}.{node.attr}", owner)
            return operations.CONSTANTS.get(member.code, member)
        if isinstance(owner, PurePosixPath) and node.attr in operations.PATH_MEMBERS:
            return getattr(owner, node.attr)
        if isinstance(owner, dict) and node.attr in owner and not hasattr(dict, node.attr):
            return owner[node.attr]
        raise Refused(f"it reads the attribute `{node.attr}`")

    def _Subscript(self, node: ast.Subscript) -> Any:
        owner, key = self.known(self.value(node.value), self.measured(self.value(node.slice)))
        return self.measured(owner[key]) if isinstance(node.slice, ast.Slice) else owner[key]

    def _Slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self._key(part) for part in (node.lower, node.upper, node.step)))

    def _BinOp(self, node: ast.BinOp) -> Any:
        left, right = self.known(self.value(node.left), self.value(node.right))
        if isinstance(node.op, ast.Mod):
            self.wholly_known(right)
        return self.measured(operations.binary(node.op, left, right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Any:
        return operations.UNARY[type(node.op)](*self.known(self.value(node.operand)))

    def _BoolOp(self, node: ast.BoolOp) -> Any:
        for part in node.values:
            (result,) = self.known(self.value(part))
            if bool(result) == isinstance(node.op, ast.Or):
                break
        return result

    def _Compare(self, node: ast.Compare) -> Any:
        left = self.wholly_known(self.value(node.left))
        for op, part in zip(node.ops, node.comparators, strict=True):
            right = self.measured(self.value(part))
            self.wholly_known(
                list(right)
                if isinstance(op, ast.In | ast.NotIn) and isinstance(right, dict)
                else right
            )
            if isinstance(op, ast.Is | ast.IsNot) and not isinstance(right, bool | None):
                raise Refused("it compares values with `is`")
            if not operations.COMPARISONS[type(op)](left, right):
                return False
            left = right
        return True

    def _IfExp(self, node: ast.IfExp) -> Any:
        if condition(node.test)[0] not in self.source.conditions:
            self.known(self.value(node.test))
        return self.value(node.body if self.truth(node.test) else node.orelse)

    def _JoinedStr(self, node: ast.JoinedStr) -> Any:
        return self.measured("".join(map(self._formatted, node.values)))

    def _formatted(self, node: ast.expr) -> str:
        if not isinstance(node, ast.FormattedValue):
            return self.value(node)
        value = self.wholly_known(self.value(node.value))
        if node.conversion != -1:
            value = {"s": str, "r": repr, "a": ascii}[chr(node.conversion)](value)
        spec = self.wholly_known(self.value(node.format_spec)) if node.format_spec else ""
        operations.check_format(spec)
        return format(value, spec)

    def _rounds(self, generators: list[ast.comprehension]) -> Iterator[None]:
        if not generators:
            yield None
            return
        (items,) = self.known(self.measured(self.value(generators[0].iter)))
        for item in list(items):
            self.bind(generators[0].target, item)
            if all(self.known(self.value(test))[0] for test in generators[0].ifs):
                yield from self._rounds(generators[1:])

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        outer = self.names
        self.names = outer.new_child() if isinstance(outer, ChainMap) else ChainMap({}, outer)
        try:
            if isinstance(node, ast.DictComp):
                return Section(
                    (self._key(node.key), self.value(node.value))
                    for _ in self._rounds(node.generators)
                )
            return Items(self.value(node.elt) for _ in self._rounds(node.generators))
        finally:
            self.names = outer

    _GeneratorExp = _DictComp = _ListComp


_HANDLERS = {kind: vars(Evaluator).get(f"_{kind.__name__}") for kind in ast.expr.__subclasses__()}


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.Constant(str()) | ast.Subscript(ast.Attribute(ast.Name("os"), "environ")):
            return True
    return False


class _WithValues(ast.NodeTransformer):
    """An expression with the file's variables written out, so that it means the same anywhere."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._local: set[str] = set()

    def visit_ListComp(self, node: Any) -> ast.AST:
        outer = self._local
        for one in node.generators:
            one.iter = self.visit(one.iter)
            self._local = self._local | names_in(one.target)
            one.ifs = list(map(self.visit, one.ifs))
        for field in {"elt", "key", "value"}.intersection(node._fields):
            setattr(node, field, self.visit(getattr(node, field)))
        self._local = outer
        return node

    visit_GeneratorExp = visit_DictComp = visit_SetComp = visit_ListComp

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return node if node.id in self._local else self._written_out(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_own = isinstance(self._evaluator.names.get(getattr(node.func, "id", "")), Function)
        if is_own and self._local & names_in(node):
            raise Refused("it calls its own function for each of some unknown items")
        return self._written_out(node) if is_own else self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        """As a sum, since older Pythons cannot nest quotes in an f-string."""
        terms: list[Any] = []
        for part in node.values:
            if isinstance(part, ast.FormattedValue):
                value = self.visit(part.value)
                if part.conversion != -1:
                    name = {"s": "str", "r": "repr", "a": "ascii"}[chr(part.conversion)]
                    value = ast.Call(ast.Name(name), [value], [])
                spec = [self.visit(part.format_spec)] if part.format_spec else []
                call = ast.Call(ast.Name("format" if spec else "str"), [value, *spec], [])
                part = value if _is_text(value) and not spec else call
            if terms and isinstance(part, ast.Constant) and isinstance(terms[-1], ast.Constant):
                part = ast.Constant(terms.pop().value + part.value)
            terms.append(part)
        return reduce(lambda a, b: ast.BinOp(a, ast.Add(), b), terms or [ast.Constant("")])

    def _written_out(self, node: ast.expr) -> ast.expr:
        value = self._evaluator.value(node)
        if any(isinstance(part, Function | BaseReference) for part in nested(value)):
            raise Refused(f"it uses `{ast.unparse(node)}` together with the environment")
        return ast.parse(as_code(self._evaluator.measured(value)), mode="eval").body
