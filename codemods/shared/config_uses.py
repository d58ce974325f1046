"""Which expressions hold a whole config, and where code reads or writes its keys.

A value is the config if it was loaded as one, or is used as only a config can be. From there it is
followed through assignments, copies, arguments and results, across the project's files. A name
counts only where the value may come from callers that we cannot see.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from migrate.api import Context, PythonFile, dotted, keyword, last_name

CONFIG_NAMES = ("cfg", "config", "_cfg", "_config")
DATA_KEYS = ("train", "val", "test", "samples_per_gpu", "imgs_per_gpu", "workers_per_gpu")
#: Only a whole config has these.
TELLTALES = ("lr_config", "optimizer_config", "checkpoint_config", "dist_params", "merge_from_dict")
DICT_METHODS = ("copy", "items", "keys", "values", "update", "setdefault", "clear", "get", "pop")
_LOADERS, _COPIERS = ("fromfile", "fromstring"), ("copy", "deepcopy", "compat_cfg")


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
    def is_negated(self) -> bool:
        return isinstance(self.node, ast.Compare) and isinstance(self.node.ops[0], ast.NotIn)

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


def accesses(file: PythonFile, context: Context) -> list[Access]:
    """Every chain of keys on something that holds a whole config, in source order."""
    roots = _Holders(file, context.scan, context.scan.fact(_flow)).expressions()
    return [Access(root, steps) for root in roots if (steps := tuple(_steps(file, root)))]


def is_config(file: PythonFile, context: Context, node: ast.expr) -> bool:
    return _Holders(file, context.scan, context.scan.fact(_flow)).holds(node)


def config_in_reach(file: PythonFile, context: Context, node: ast.AST) -> str | None:
    """The expression by which the function around `node` knows the whole config."""
    function = file.enclosing(node, ast.FunctionDef)
    roots = _Holders(file, context.scan, context.scan.fact(_flow)).expressions()
    near = (root for root in roots if file.enclosing(root, ast.FunctionDef) is function)
    return next(filter(None, map(dotted, near)), None)


def keys_read(context: Context) -> frozenset[str]:
    """The top-level keys of a config that the project's code names."""
    files = context.python_files()
    return frozenset(one.path[0] for file in files for one in accesses(file, context))


@dataclass
class _Flow:
    """What crosses between functions. They are known by file and name, which edits keep."""

    methods: dict[str, list[tuple[PythonFile, ast.FunctionDef]]]
    given_config: set[tuple[str, str]] = field(default_factory=set)
    given_section: set[tuple[str, str]] = field(default_factory=set)
    return_config: set[str] = field(default_factory=set)


def _flow(scan: Context) -> _Flow:
    flow = _Flow(defaultdict(list))
    for info in scan.classes:
        for name, method in info.methods.items():
            flow.methods[name].append((info.file, method))
    pending = dict.fromkeys(scan.python_files("Config", ".cfg", "work_dir", *TELLTALES))
    while pending:
        file = pending.popitem()[0]
        holders = _Holders(file, scan, flow)
        for root in holders.expressions():
            steps = list(_steps(file, root))
            function = file.enclosing(root, ast.FunctionDef)
            if receiver := holders.receiver(steps[-1].node if steps else root):
                home, parameter = receiver
                if not steps and parameter not in flow.given_config:
                    pending[home] = None
                (flow.given_section if steps else flow.given_config).add(parameter)
            elif function and isinstance(file.parent(root), ast.Return):
                if _title(file, function) not in flow.return_config:
                    pending |= dict.fromkeys(scan.python_files(function.name))
                flow.return_config.add(_title(file, function))
    return flow


def _title(file: PythonFile, function: ast.FunctionDef) -> str:
    return f"{file.path}:{getattr(file.parent(function), 'name', '')}.{function.name}"


class _Holders:
    """The variables and attributes of one file that hold the config."""

    def __init__(self, file: PythonFile, scan: Context, flow: _Flow) -> None:
        self.file, self.scan, self.flow = file, scan, flow
        self._givers = {
            *_LOADERS,
            *_COPIERS,
            *(one.rpartition(".")[2] for one in flow.return_config),
        }
        self.known = {self._variable(node) for node in self._told() if dotted(node)}
        parameters = {*CONFIG_NAMES, *(name for _, name in flow.given_config)}
        self.known |= {
            (function, parameter.arg)
            for function in file.nodes(ast.FunctionDef)
            for parameter in (*function.args.args, *function.args.kwonlyargs)
            if parameter.arg in parameters and self._receives(function, parameter.arg)
        }
        assignments = file.nodes(ast.Assign)
        while found := [one for one in assignments if self.holds(one.value)]:
            targets = (target for one in found for target in one.targets if dotted(target))
            self.known |= set(map(self._variable, targets))
            assignments = [one for one in assignments if one not in found]

    def expressions(self) -> list[ast.expr]:
        file = self.file
        names = {*CONFIG_NAMES, *(known.rpartition(".")[2] for _, known in self.known)}
        nodes: list[ast.expr] = [one for one in file.nodes(ast.Name) if one.id in names]
        nodes += [one for one in file.nodes(ast.Attribute) if one.attr in names]
        nodes += file.calls_named(*self._givers)
        return sorted(filter(self.holds, nodes), key=file.span)

    def holds(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Call):
            return last_name(node.func) in self._givers and self._gives_config(node.func, node.args)
        if isinstance(node, ast.IfExp):
            return self.holds(node.body) or self.holds(node.orelse)
        name = last_name(node)
        if name in CONFIG_NAMES and self._names_count and self._comes_from_outside(node):
            return True
        is_candidate = name and any(known.endswith(name) for _, known in self.known)
        return bool(is_candidate) and self._variable(node) in self.known

    def receiver(self, value: ast.expr) -> tuple[PythonFile, tuple[str, str]] | None:
        """The file, function and parameter of the project that this argument goes to."""
        above = self.file.parent(value)
        call = self.file.parent(above) if isinstance(above, ast.keyword) else above
        if not isinstance(call, ast.Call) or not (callee := self._callee(call.func)):
            return None
        home, function = callee
        names = [one.arg for one in function.args.args if one.arg not in ("self", "cls")]
        for position, name in enumerate([*names, *(one.arg for one in function.args.kwonlyargs)]):
            if keyword(call, name, position if name in names else None) is value:
                return home, (_title(home, function), name)
        return None

    @property
    def _names_count(self) -> bool:
        return "/models/" not in self.file.path  # model code calls each of its sections `cfg`

    def _told(self) -> Iterator[ast.expr]:
        """Expressions with a key that only a whole config has."""
        for node in self.file.nodes(ast.Attribute):
            is_data = node.attr == "data" and (step := _step(self.file, node))
            if node.attr in TELLTALES or (is_data and step and step.key in DATA_KEYS):
                yield from [node.value] if dotted(node.value) != "self" else []
        for text in self.file.nodes(ast.Constant):
            if text.value in TELLTALES or text.value == "data":
                match above := self.file.parent(text):
                    case ast.Subscript(owner) | ast.Call(ast.Attribute(owner, "get")):
                        step = _step(self.file, above)
                        if text.value != "data" or (step and step.key in DATA_KEYS):
                            yield owner

    def _receives(self, function: ast.FunctionDef, name: str) -> bool:
        parameter = _title(self.file, function), name
        by_name = name in CONFIG_NAMES and self._names_count
        return parameter in self.flow.given_config or (
            by_name and parameter not in self.flow.given_section
        )

    def _comes_from_outside(self, node: ast.expr) -> bool:
        is_local = isinstance(node, ast.Name) and self.file.scope_of(node)
        return not is_local or self.file.qualified(node) is not None

    def _gives_config(self, function: ast.expr, arguments: list[ast.expr]) -> bool:
        match function, arguments:
            case ast.Attribute(kind, method), _ if method in _LOADERS:
                return (self.file.qualified(kind) or dotted(kind) or "").endswith("Config")
            case ast.Attribute(source, "copy"), []:
                return self.holds(source)
            case _, [source] if last_name(function) in _COPIERS:
                return self.holds(source)
        callee = self._callee(function)
        return callee is not None and _title(*callee) in self.flow.return_config

    def _callee(self, function: ast.expr) -> tuple[PythonFile, ast.FunctionDef] | None:
        classes = self.scan.classes
        if not (qualified := self.file.qualified(function)):
            found = self.flow.methods.get(getattr(function, "attr", ""), [])
            if dotted(getattr(function, "value", function)) == "self":
                found = [one for one in found if one[0].path == self.file.path] or found
            return found[0] if len(found) == 1 else None
        if info := classes.get(qualified):
            owners = (one for one in classes.lineage(info) if "__init__" in one.methods)
            return next(((one.file, one.methods["__init__"]) for one in owners), None)
        module, _, name = classes.resolve(qualified).rpartition(".")
        home = classes.module(module)
        functions = home.nodes(ast.FunctionDef) if home else []
        return next(((home, one) for one in functions if home and one.name == name), None)

    def _variable(self, node: ast.expr) -> tuple[ast.AST | None, str]:
        """The scope that a variable lives in, which for `self.name` is the class, and its name."""
        name = dotted(node) or ""
        if name.startswith("self."):
            return self.file.enclosing(node, ast.ClassDef), name
        return self.file.scope_of(node), name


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
