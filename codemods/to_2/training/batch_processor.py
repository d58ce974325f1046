"""Finding a project's `batch_processor`, and moving its statements into a class."""

import ast
import builtins
import re
from dataclasses import dataclass
from textwrap import dedent

import libcst as cst

from codemods.to_2.training.training_code import OLD_RUNNER
from migrate.api import Context, PythonFile, Safety, dotted, keyword, last_name

_IMPORTS_THE_MODELS = re.compile(r"\w+\.(apis|models|datasets)\b")


@dataclass(frozen=True)
class BatchProcessor:
    """One runner's use of a batch processor."""

    caller: str
    line: int
    path: str = ""
    name: str = ""
    obstacle: str | None = None

    def add_to(self, class_name: str, context: Context, file: PythonFile) -> None:
        source = context.python(self.path)
        assert source is not None
        function, *helpers = _with_helpers(source, self.name)
        target = next(node for node in file.nodes(ast.ClassDef) if node.name == class_name)
        for alias, name in source.imported():
            local = alias.asname or alias.name.partition(".")[0]
            if local in _global_names(source, [function, *helpers]):
                file.require_as(name, local, whole=isinstance(source.parent(alias), ast.Import))
        for helper in sorted(helpers, key=source.span):
            file.insert_before(target, f"{_text(source, helper)}\n\n")
        data = function.args.args[1].arg
        body = re.sub(r"(?m)^(?=.)", "    ", _as_method_body(source, function))
        file.insert_after(
            target.body[-1],
            f"\ndef train_step(self, {data}, optimizer):\n{body}\n"
            f"def val_step(self, {data}, optimizer=None):\n"
            f"    return self.train_step({data}, optimizer)\n",
        )
        reads = (one for one in source.nodes(ast.Subscript, function) if dotted(one.value) == data)
        if not all(_counts_samples(source, one) for one in reads):
            message = (
                "train_step reads the batch after it was unwrapped; batch_processor read it before"
            )
            fix = f"drop `.data[0]` and the like where train_step looks into `{data}`"
            context.report(Safety.REVIEW, file.path, target.body[-1], message, fix)

    def remove_from(self, file: PythonFile, new_home: str, context: Context) -> None:
        """Helpers that other code uses are imported back from where they went."""
        if self.name not in file.bindings():
            return
        function, *helpers = moved = _with_helpers(file, self.name)
        imported = {
            name for one in context.python_files(*_functions(file)) for _, name in one.imported()
        }
        if f"{file.name}.{self.name}" in imported:
            message = f"{self.name} became the detector's train_step, and other modules import it"
            fix = "call model.train_step(data, None) there, and delete this function"
            context.report(Safety.REVIEW, file.path, function, message, fix)
            return
        staying = _global_names(file, [one for one in file.tree.body if one not in moved])
        for helper in helpers:
            if helper.name in staying or f"{file.name}.{helper.name}" in imported:
                file.require_as(f"{new_home}.{helper.name}", helper.name)
        for statement in moved:
            file.remove(statement, comments=True)


def find_batch_processors(context: Context) -> list[BatchProcessor]:
    found = []
    for file in context.python_files("Runner"):
        for call in file.calls(*OLD_RUNNER, "mmcv.runner.EpochBasedRunner"):
            argument = keyword(call, "batch_processor", 1)
            if argument is None or file.code(argument) == "None":
                continue
            qualified = context.classes.resolve(file.qualified(argument) or "")
            module, _, name = qualified.rpartition(".")
            home = context.classes.module(module)
            if home and name in _functions(home):
                obstacle = _obstacle(home, name)
                found.append(BatchProcessor(file.path, call.lineno, home.path, name, obstacle))
            else:
                obstacle = "it is not a plain top-level function"
                found.append(BatchProcessor(file.path, call.lineno, obstacle=obstacle))
    return found


def _obstacle(file: PythonFile, name: str) -> str | None:
    function, *_ = moved = _with_helpers(file, name)
    parameters = function.args
    takes_more = parameters.kwonlyargs or (
        parameters.kwarg and parameters.kwarg.arg in map(dotted, file.nodes(ast.Name, function))
    )
    if len(parameters.args) != 3 or takes_more or function.decorator_list:
        return "it takes more than the model, the batch and the mode"
    for used in sorted(_global_names(file, moved) - _functions(file).keys()):
        origin = file.bindings().get(used)
        if origin is None and not hasattr(builtins, used):
            return f"it reads the module's variable `{used}`"
        if origin and (origin.startswith(f"{file.name}.") or _IMPORTS_THE_MODELS.match(origin)):
            return f"it uses {origin}, which the base detector cannot import"
    return None


def _counts_samples(file: PythonFile, read: ast.Subscript) -> bool:
    """`len(data['img'].data)` is the same for a container and for its tensor."""
    call = file.enclosing(read, ast.Call)
    return bool(call and dotted(call.func) == "len" and last_name(call.args[0]) == "data")


def _functions(file: PythonFile) -> dict[str, ast.FunctionDef]:
    return {one.name: one for one in file.tree.body if isinstance(one, ast.FunctionDef)}


def _with_helpers(file: PythonFile, name: str) -> list[ast.FunctionDef]:
    functions = _functions(file)
    found = [functions[name]]
    for function in found:
        used = sorted(_global_names(file, [function]) & functions.keys())
        found += [functions[one] for one in used if functions[one] not in found]
    return found


def _global_names(file: PythonFile, statements: list[ast.FunctionDef] | list[ast.stmt]) -> set[str]:
    nodes = (node for statement in statements for node in file.nodes(ast.Name, statement))
    return {node.id for node in nodes if file.scope_of(node) in (file.tree, None)}


def _text(file: PythonFile, statement: ast.stmt) -> str:
    start = file.line_start(file.line_with_comments(statement))
    return file.text[start : file.line_start((statement.end_lineno or 0) + 1)].rstrip("\n") + "\n"


class _AsMethod(cst.CSTTransformer):
    def __init__(self, model: str, mode: str) -> None:
        self._names = {model: "self", mode: "self.training"}
        self._model = model

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        new = self._names.get(original_node.value)
        return cst.parse_expression(new) if new else updated_node

    def leave_Attribute(
        self, original_node: cst.Attribute, updated_node: cst.Attribute
    ) -> cst.BaseExpression:
        owner = getattr(original_node.value, "value", None)
        if owner == self._model and original_node.attr.value == "module":
            return cst.Name("self")
        return updated_node.with_changes(attr=original_node.attr)

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:
        return updated_node.with_changes(keyword=original_node.keyword)


def _as_method_body(file: PythonFile, function: ast.FunctionDef) -> str:
    """The body without its docstring, which describes the old arguments."""
    statements = function.body[ast.get_docstring(function) is not None :]
    start = file.line_start(file.line_with_comments(statements[0]))
    body = dedent(file.text[start : file.line_start((function.end_lineno or 0) + 1)])
    model, _, mode = (one.arg for one in function.args.args)
    return cst.parse_module(body.rstrip("\n") + "\n").visit(_AsMethod(model, mode)).code
