"""Follow a config's statements, and its own functions, without running them."""

from __future__ import annotations

import ast
import sys
from collections import ChainMap
from typing import Any

from migrate.config.environment import Expression
from migrate.config.expressions import Evaluator, Function, Unknown, root_name
from migrate.config.operations import Refused, binary
from migrate.config.source import is_guard, only_raises
from migrate.config.values import CONTAINERS, Section, clone

_MAX_CALLS = 30
_DESCRIPTIONS = {
    ast.FunctionDef: "it decorates a function",
    ast.ClassDef: "it defines a class",
    ast.Try: "it has a `try` block",
    ast.Raise: "it raises an error",
}


class _Jump(Exception):
    """A `break`, `continue` or `return` on its way out."""

    def __init__(self, node: ast.stmt, value: Any = None) -> None:
        self.node, self.value = node, value


class Interpreter(Evaluator):
    def run(self, node: ast.stmt) -> None:
        try:
            self._run(node)
        except _Jump:
            raise Refused("it jumps out of no loop or function") from None

    def _run(self, node: ast.stmt) -> None:
        self.spend(1)
        match node:
            case ast.Assign(targets=targets, value=expression):
                value = self.value(expression)
                for target in targets:
                    self.bind(target, value)
            case ast.AnnAssign(target=target, value=expression):
                if expression:
                    self.bind(target, self.value(expression))
            case ast.AugAssign():
                self._augment(node)
            case ast.Expr(value=expression):
                self._discard(expression)
            case ast.If(test=test) if is_guard(node):
                self.value(test)
                self.has_effect = True
            case ast.If(test=test, body=body, orelse=orelse):
                holds = (self.truth(test) or only_raises(orelse)) and not only_raises(body)
                self._run_all(body if holds else orelse)
            case ast.For() | ast.While():
                self._loop(node)
            case ast.FunctionDef(name=name, decorator_list=[]):
                self.bind(ast.Name(name), self.define(node))
            case ast.Return(value=expression):
                raise _Jump(node, expression and self.value(expression))
            case ast.Break() | ast.Continue():
                raise _Jump(node)
            case ast.Delete(targets=targets):
                for target in targets:
                    self._delete(target)
            case ast.Assert(test=test):
                if not self.value(test):
                    raise Refused("its assertion fails")
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.With(items=[first, *_]):
                self.value(first.context_expr)
                raise Refused("it has a `with` block")
            case ast.Pass():
                pass
            case _:
                kind = type(node)
                raise Refused(_DESCRIPTIONS.get(kind, f"it uses `{kind.__name__.lower()}`"))

    def _run_all(self, body: list[ast.stmt]) -> None:
        for node in body:
            self._run(node)

    def _discard(self, expression: ast.expr) -> None:
        """A call such as `os.makedirs(work_dir)` stays in the file; it must change no setting."""
        if isinstance(self.value(expression), Expression) and isinstance(expression, ast.Call):
            handed = (self.names.get(root_name(part) or "") for part in expression.args)
            is_own = isinstance(self.names.get(root_name(expression) or ""), Function | dict | list)
            if not is_own and any(isinstance(one, dict | list) for one in handed):
                raise Refused("it hands a setting to a function that may change it")
            self.has_effect = self.has_effect or not is_own

    def _loop(self, node: ast.For | ast.While) -> None:
        rounds: Any
        if isinstance(node, ast.For):
            first_read = len(self.reads)
            rounds = self.settled(self.measured(self.value(node.iter)), "loops over")
            # `for head in heads: head['x'] = 1` changes `heads`.
            holds_parts = isinstance(rounds, list | tuple) and not self.calls
            if holds_parts and any(isinstance(one, CONTAINERS) for one in rounds):
                self.writes.update(self.reads[first_read:])
        else:
            rounds = iter(lambda: bool(self.settled(self.value(node.test), "loops on")), False)
        for item in rounds:
            if isinstance(node, ast.For):
                self.bind(node.target, item)
            try:
                self._run_all(node.body)
            except _Jump as jump:
                if isinstance(jump.node, ast.Return):
                    raise
                if isinstance(jump.node, ast.Break):
                    return
        self._run_all(node.orelse)

    def call(self, function: Function, arguments: list[Any], options: dict[str, Any]) -> Any:
        if self.calls >= _MAX_CALLS:
            raise Refused("its functions call each other too deeply")
        bound = function.signature.bind(*arguments, **options)
        bound.apply_defaults()
        local = dict(bound.arguments)
        if spread := function.node.args.kwarg:  # the keys know where they were written
            local[spread.arg] = Section(
                {k: v for k, v in options.items() if k in local[spread.arg]}
            )
        if self.pure:
            local = dict(clone(local))
        outer, self.names = self.names, ChainMap(local, *function.scopes, self.globals)
        self.calls += 1
        try:
            if isinstance(function.node, ast.Lambda):
                return self.value(function.node.body)
            self._run_all(function.node.body)
        except _Jump as jump:
            return jump.value
        finally:
            self.names, self.calls = outer, self.calls - 1

    def _augment(self, node: ast.AugAssign) -> None:
        current, operand = self.value(node.target), self.value(node.value)
        if isinstance(current, list) and isinstance(node.op, ast.Add):
            current.extend(self.settled(self.measured(operand), "extends a list by"))
        elif isinstance(current, dict) and isinstance(node.op, ast.BitOr):
            current.update(self.settled(self.measured(operand), "updates a dict with"))
        elif isinstance(current, list | dict | set):
            raise Refused("it changes a container with an operator other than `+=`")
        else:
            try:
                current = binary(node.op, *self.known(current, operand))
            except Unknown:
                template = ast.unparse(ast.BinOp(ast.Name("{}"), node.op, ast.Name("{}")))
                current = Expression.of(template, current, operand)
        self.bind(node.target, self.measured(current))

    def _delete(self, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self.note_write(target.id)
            del self.names[target.id]
        elif isinstance(target, ast.Subscript | ast.Attribute):
            owner, key = self.mutated(target)
            del owner[key]
        else:
            raise Refused("it deletes a tuple of names")

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        """Any other import would make mmengine read the file lazily, as another language."""
        for alias in node.names:
            full = alias.name
            if isinstance(node, ast.ImportFrom):
                full = f"{'.' * node.level}{node.module or ''}.{full}"
            root = full.partition(".")[0]
            if root not in sys.stdlib_module_names or alias.name == "*":
                raise Refused(f"it imports `{full}`")
            whole = isinstance(node, ast.Import) and not alias.asname
            name = root if whole else alias.asname or alias.name
            self.bind(ast.Name(name), Expression.of(root if whole else full))
            self.imported.add(name)
