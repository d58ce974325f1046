"""Tell configs from code."""

import ast
import re

from migrate.api import PythonFile, dotted

_FOLDER = re.compile(r"(^|/)(\w+_)?(configs?|cfgs?|confs?|_base_)(_\w+)?/", re.IGNORECASE)
_SECTIONS = {
    *("model", "data", "optimizer", "optim_wrapper", "lr_config", "runner", "log_config"),
    *("checkpoint_config", "train_dataloader", "evaluation", "train_pipeline", "test_pipeline"),
}
_NEVER = ("__init__.py", "setup.py", "conf.py", "conftest.py", "version.py")
_LIBRARIES = {"torch", "mmcv", "mmdet"}
_HELPERS = {"os", "copy", "math", "pathlib"}


def looks_like_config(path: str, file: PythonFile | None) -> bool:
    """`file` is None if it does not parse. A file that `_base_` names is followed in any case."""
    in_folder = bool(_FOLDER.search(path))
    if path.rpartition("/")[2] in _NEVER:
        return False
    if not file:
        return in_folder
    body = file.tree.body
    assigned = {
        dotted(target): one.value
        for one in body
        if isinstance(one, ast.Assign | ast.AnnAssign)
        for target in (one.targets if isinstance(one, ast.Assign) else [one.target])
    }
    if "_base_" in assigned:
        return True
    if any(isinstance(one, ast.ClassDef) or _tests_name(one) for one in body):
        return False
    sections = sum(_is_literal(assigned[name]) for name in _SECTIONS.intersection(assigned))
    if sections and not any(map(_states_type, body)):
        sections = 0
    imported = {name.partition(".")[0] for _, name in file.imported()}
    if imported & _LIBRARIES:
        return sections >= 4
    if imported - _HELPERS or any(isinstance(one, ast.FunctionDef) for one in body):
        return sections >= (1 if in_folder else 3)
    return sections > 0 or (in_folder and bool(assigned))


def entries(file: PythonFile) -> list[tuple[str, ast.expr, int]]:
    """Each `key=value`, `'key': value` and `key = value` in a file, with its line."""
    found = [(one.arg or "", one.value, one.lineno) for one in file.nodes(ast.keyword)]
    found += [(dotted(a.targets[0]) or "", a.value, a.lineno) for a in file.nodes(ast.Assign)]
    pairs = (
        pair for one in file.nodes(ast.Dict) for pair in zip(one.keys, one.values, strict=True)
    )
    return found + [(str(k.value), v, k.lineno) for k, v in pairs if isinstance(k, ast.Constant)]


def stated_types(file: PythonFile) -> dict[str, int]:
    """Each name that is given as a `type`, with a line."""
    return {
        str(value.value): line
        for key, value, line in entries(file)
        if key == "type" and isinstance(value, ast.Constant)
    }


def _states_type(statement: ast.stmt) -> bool:
    for node in ast.walk(statement):
        match node:
            case ast.keyword("type" | "policy") | ast.Assign([ast.Name("type" | "policy"), *_]):
                return True
            case ast.Dict(keys) if any(getattr(k, "value", 0) in ("type", "policy") for k in keys):
                return True
    return False


def _is_literal(value: ast.expr | None) -> bool:
    is_dict_call = isinstance(value, ast.Call) and dotted(value.func) == "dict"
    return is_dict_call or isinstance(value, ast.Dict | ast.List)


def _tests_name(statement: ast.stmt) -> bool:
    tested = ast.walk(statement.test) if isinstance(statement, ast.If) else ()
    return any(dotted(node) == "__name__" for node in tested)


def imported_by_config(config: PythonFile) -> list[str]:
    """The modules that this file itself lists in `custom_imports`."""
    lists = (value for key, value, _ in entries(config) if key == "imports")
    return [str(name.value) for one in lists for name in config.nodes(ast.Constant, one)]
