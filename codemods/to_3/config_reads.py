"""Making code read and set a config at the keys that mmengine uses."""

import ast

from codemods.mmdet.moved_keys import MOVED, REPLACED
from codemods.shared.config_modules import is_module, spelled
from codemods.shared.config_uses import Access, Step, accesses
from codemods.shared.support import is_support, use_support
from codemods.to_3.old_spellings import defines_normaliser
from migrate.api import Context, PythonFile, Safety, last_name

READ_ONLY_METHODS = ("copy", "items", "keys", "values")
VIEWS = {
    "optimizer": "optimizer_options",
    "optimizer_config": "update_options",
    "fp16": "amp_options",
    "evaluation": "evaluation_options",
    "workflow": "phases",
    "runner.type": "runner_name",
    "data": "dataset_sections",
}
"""Sections that were split up, each with the function in the support module `settings` that
gathers the parts for code that takes the section whole."""


def follow_moved_keys(file: PythonFile, context: Context) -> None:
    if defines_normaliser(file):
        return
    found = accesses(file, context)
    for access in found:
        if access.path[0] == "merge_from_dict":
            _check_overrides(file, context, access)
        elif access.path[0] in (*MOVED, *REPLACED) and access.path[0] != "resume_from":
            _Rewrite(file, context, access, found).run()
    for call in file.calls_named("build_detector", "build_model"):
        _drop_model_settings(file, call, found)


def own_data_section(context: Context) -> str:
    """Where keys go that the authors added to `data`.

    They belong with the training loader, unless the code hands that section whole to torch.
    """
    for file in context.python_files("train_dataloader"):
        for access in [] if is_support(context, file.path) else accesses(file, context):
            call = file.parent(access.steps[-1].node)
            is_gathered = isinstance(call, ast.Call) and last_name(call.func) == "loader_options"
            if access.path == ("data", "train_dataloader") or (
                is_gathered and access.path == ("train_dataloader",)
            ):
                return "data_options"
    return "train_dataloader"


def _check_overrides(file: PythonFile, context: Context, access: Access) -> None:
    call = file.parent(access.steps[0].node)
    if isinstance(call, ast.Call) and call.args and not isinstance(call.args[0], ast.Call):
        check = use_support(context, file, "settings.current_options")
        file.replace(call.args[0], f"{check}({file.code(call.args[0])})")


def _drop_model_settings(file: PythonFile, call: ast.Call, found: list[Access]) -> None:
    """They are inside `model` by now, and at the top level these names are mmengine's loops."""
    reads = {one.steps[0].node for one in found if one.path in (("train_cfg",), ("test_cfg",))}
    named = [one.arg for one in call.keywords if one.arg and one.value in reads]
    positions = [index for index, one in enumerate(call.args) if one in reads]
    if len(named) + len(positions) == len(call.args) + len(call.keywords) - 1 > 0 and call.args:
        file.replace(call, f"{file.code(call.func)}({file.code(call.args[0])})")
    elif named or positions:
        with file.edit_call(call) as edit:
            if positions:
                edit.name_positionals(["train_cfg", "test_cfg"], start=1)
            for name in (*named, *(("", "train_cfg", "test_cfg")[index] for index in positions)):
                edit.remove(name)


class _Rewrite:
    def __init__(
        self, file: PythonFile, context: Context, access: Access, others: list[Access]
    ) -> None:
        self.file, self.context, self.access, self.others = file, context, access, others
        self.cfg = file.code(access.root)
        # The functions that gather a section need a `Config`.
        self.in_module = is_module(file, context, access.root)

    def run(self) -> None:
        path, last = self.access.path, self.access.steps[-1]
        whole = ".".join(path)
        if whole in VIEWS and self._only_reads(last):
            self._view(whole, last)
            return
        if whole == "data" and last.is_test:
            self._follow("train_dataloader", 1)
            return
        for length in range(min(len(path), 3), 0, -1):
            if new := MOVED.get(".".join(path[:length])):
                self._follow(new, length)
                return
        if path[0] == "data" and len(path) > 1:
            self._follow(f"{self.context.once(own_data_section)}.{path[1]}", 2)
        elif path[0] in ("optimizer_config", "fp16") and not any(
            self.in_module or step.is_stored or step.method == "pop" for step in self.access.steps
        ):
            self._view(path[0], self.access.steps[0])
        else:
            message = f"the config no longer has `{whole}`"
            fix = f"use {REPLACED[path[0]]} instead"
            self.context.report(Safety.MANUAL, self.file.path, last.node, message, fix)

    def _only_reads(self, step: Step) -> bool:
        above = self.file.parent(step.node)
        changed = isinstance(above, ast.Attribute) and above.attr not in READ_ONLY_METHODS
        changed |= isinstance(above, ast.Subscript) and not isinstance(above.ctx, ast.Load)
        changed |= step.is_stored or step.method == "pop"
        return not (changed or step.is_test or self.in_module)

    def _view(self, key: str, step: Step) -> None:
        length = self.file.parent(step.node)
        test = length and self.file.parent(length)
        if key == "workflow" and _counts_two_phases(test):
            assert isinstance(test, ast.Compare)
            self._write(test, f"{self.cfg}.get('val_loss_interval')")
            return
        view = f"{use_support(self.context, self.file, f'settings.{VIEWS[key]}')}({self.cfg})"
        if step.is_test:
            view = f"({view} is {'' if step.is_negated else 'not '}None)"
        self.file.replace(step.node, view)
        if key == "data":
            message = "`data` is used whole, and is now gathered from the *_dataloader sections"
            fix = "changes inside its datasets reach the config; any other change does not"
            self.context.report(Safety.REVIEW, self.file.path, step.node, message, fix)

    def _follow(self, new: str, length: int) -> None:
        step = self.access.steps[length - 1]
        if self.access.path[:2] == ("data", "workers_per_gpu") and not step.is_stored:
            new = f"{self._split_in_use()}_dataloader.num_workers"
        *sections, key = new.split(".")
        is_loader = new.endswith("_dataloader") and len(self.access.steps) == length == 2
        if is_loader and self._only_reads(step):
            options = use_support(self.context, self.file, "settings.loader_options")
            self.file.replace(step.node, f"{options}({self.cfg}.{new})")
            return
        # Where the old key's section was sure to exist, so is the new key's.
        optional = length == 1 or key == "dataset" or sections[:1] == ["data_options"]
        optional &= step.is_test or step.method is not None
        section = self.cfg + "".join(
            f".get('{s}', {{}})" if optional else f".{s}" for s in sections
        )
        if self.in_module:
            inner = (f".get('{s}', {{}})" if optional else f"['{s}']" for s in sections)
            section = f"vars({self.cfg}){''.join(inner)}"
        statement = self.file.parent(step.node)
        if step.is_test:
            self._write(step.node, f"'{key}' {'not in' if step.is_negated else 'in'} {section}")
        elif step.method == "pop" and key == "batch_size" and isinstance(statement, ast.Expr):
            self.file.remove(statement)
        elif step.method:
            method = "pop" if step.method == "pop" and key != "batch_size" else "get"
            default = f", {self.file.code(step.default)}" if step.default else ""
            self._write(step.node, f"{section}.{method}('{key}'{default})")
        else:
            self._write(step.node, self.cfg + spelled(self.file, new, self.in_module))

    def _split_in_use(self) -> str:
        """The split that the function last spoke of: all three had the same number of workers."""
        file, root = self.file, self.access.root
        function = file.enclosing(root, ast.FunctionDef)
        splits = ["train"]
        for other in self.others[: self.others.index(self.access)]:
            near = file.enclosing(other.root, ast.FunctionDef) is function
            if near and other.path[:2] in (("data", "train"), ("data", "val"), ("data", "test")):
                splits.append(other.path[1])
        call = file.enclosing(root, ast.Call)
        return "train" if call and "samples_per_gpu" in _paths_in(self.others, call) else splits[-1]

    def _write(self, node: ast.expr, code: str) -> None:
        self.file.replace(node, self.file.style.adapt(code) if "\n" not in code else code)


def _paths_in(found: list[Access], call: ast.Call) -> list[str]:
    inside = set(ast.walk(call))
    return [".".join(one.path[1:]) for one in found if one.root in inside]


def _counts_two_phases(node: ast.AST | None) -> bool:
    match node:
        case ast.Compare(ast.Call(function), [ast.Eq()], [ast.Constant(2)]):
            return last_name(function) == "len"
        case ast.Compare(ast.Call(function), [ast.Gt()], [ast.Constant(1)]):
            return last_name(function) == "len"
    return False
