"""Finding where code reads or writes a top-level key of a whole config."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from migrate.api import PythonFile, dotted, last_name

CONFIG_NAMES = ("cfg", "config", "_cfg", "_config")
TELLTALES = {
    ("data", key) for key in ("train", "val", "test", "samples_per_gpu", "workers_per_gpu")
}
DICT_METHODS = ("copy", "items", "keys", "values", "update", "setdefault", "clear", "get", "pop")


@dataclass(frozen=True)
class Step:
    key: str
    node: ast.expr
    """The whole expression up to and including this key."""

    @property
    def method(self) -> str | None:
        """`get` or `pop`, where the key is reached through one of those."""
        return last_name(self.node.func) if isinstance(self.node, ast.Call) else None

    @property
    def is_test(self) -> bool:
        """`'key' in section`, `'key' not in section` or `hasattr(section, 'key')`."""
        return isinstance(self.node, ast.Compare) or self.method == "hasattr"

    @property
    def is_stored(self) -> bool:
        return not isinstance(getattr(self.node, "ctx", ast.Load()), ast.Load)

    @property
    def default(self) -> ast.expr | None:
        arguments = self.node.args if isinstance(self.node, ast.Call) else []
        fallback = arguments[2 if self.method == "getattr" else 1 :]
        return fallback[0] if fallback and not self.is_test else None


@dataclass(frozen=True)
class Access:
    """A chain such as `cfg.data['test'].get('pipeline')`."""

    root: ast.expr
    steps: tuple[Step, ...]

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(step.key for step in self.steps)


def accesses(file: PythonFile) -> list[Access]:
    """Every chain of keys on something that holds a whole config, in source order."""
    roots: list[ast.expr] = [*file.nodes(ast.Name)]
    roots += [node for node in file.nodes(ast.Attribute) if node.attr in CONFIG_NAMES]
    chains = [Access(root, steps) for root in roots if (steps := tuple(_steps(file, root)))]
    told = [one.root for one in chains if one.path[:2] in TELLTALES]
    sure = {_identity(file, root) for root in told if last_name(root) != "self"}
    for assignment in file.nodes(ast.Assign):
        if isinstance(assignment.value, ast.Call) and _loads_config(assignment.value):
            sure |= {_identity(file, target) for target in assignment.targets}
    # Model code calls each of its sections `cfg`.
    names = () if "/models/" in file.path else CONFIG_NAMES
    found = (c for c in chains if last_name(c.root) in names or _identity(file, c.root) in sure)
    return sorted(found, key=lambda one: file.span(one.root))


def config_in_reach(file: PythonFile, node: ast.AST) -> str | None:
    """The expression by which the function around `node` knows the whole config."""
    function = file.enclosing(node, ast.FunctionDef)
    near = [a for a in accesses(file) if file.enclosing(a.root, ast.FunctionDef) is function]
    whole = ("work_dir", "workflow", "runner", "data", "lr_config", "optimizer", "load_from")
    return next((file.code(one.root) for one in near if one.path[0] in whole), None)


def _loads_config(call: ast.Call) -> bool:
    return (dotted(call.func) or "").endswith(("Config.fromfile", "Config.fromstring"))


def _identity(file: PythonFile, root: ast.expr) -> tuple[ast.AST | None, str | None]:
    return file.enclosing(root, ast.FunctionDef), dotted(root)


def _steps(file: PythonFile, node: ast.expr) -> Iterator[Step]:
    while step := _step(file, node):
        yield step
        if step.is_test:
            return
        node = step.node


def _step(file: PythonFile, node: ast.expr) -> Step | None:
    match above := file.parent(node):
        case ast.Attribute(attr=name) if name in DICT_METHODS:
            match call := file.parent(above):
                case ast.Call(args=[ast.Constant(str(key)), *_]) if name in ("get", "pop"):
                    return Step(key, call)
        case ast.Attribute(attr=key):
            return Step(key, above)
        case ast.Subscript(slice=ast.Constant(str(key))):
            return Step(key, above)
        case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [_]):
            return Step(key, above)
        case ast.Call(ast.Name("hasattr" | "getattr"), [first, ast.Constant(str(key)), *_]):
            return Step(key, above) if first is node else None
    return None
