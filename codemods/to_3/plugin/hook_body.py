"""What a hook's method reads from mmcv's runner, as read from mmengine's."""

import ast

from codemods.to_3.plugin_code import parameters
from migrate.api import Context, PythonFile, Safety, dotted

MOVED = {
    "optimizer": "optim_wrapper.optimizer",
    "data_loader": "train_dataloader",
    "_max_epochs": "max_epochs",
    "_max_iters": "max_iters",
    "_epoch": "epoch",
    "_iter": "iter",
}
HELPERS = {
    "every_n_iters": "every_n_train_iters",
    "is_last_epoch": "is_last_train_epoch",
    "is_last_iter": "is_last_train_iter",
}
#: What is not converted, with what to do about it.
GONE = {
    "meta": "keep the value in `runner.message_hub`, or add it in `before_save_checkpoint`",
    "log_buffer": "use `runner.message_hub`",
    "outputs": "`after_train_iter` gets the logged values as `outputs`, after the update",
    "inner_iter": "the iteration stages get `batch_idx`",
    "_inner_iter": "the iteration stages get `batch_idx`",
    "data_batch": "the iteration stages get `data_batch`, with `inputs` and `data_samples`",
    "mode": "override the stages of the mode that you want",
    "save_checkpoint": "mmengine's takes a finished `filename`, not `filename_tmpl`",
    "current_momentum": "use `runner.optim_wrapper.get_momentum()`",
    "should_stop": "set `runner.train_loop.stop_training`",
    **dict.fromkeys(MOVED, "set it on `runner.train_loop` or `runner.optim_wrapper`"),
}


class HookBody:
    def __init__(
        self, file: PythonFile, context: Context, method: ast.FunctionDef, at_hand: tuple[str, ...]
    ) -> None:
        self.file, self.context, self.method, self.at_hand = file, context, method, at_hand
        names = parameters(method)
        is_stage = method.name.startswith(("before_", "after_")) and len(names) > 1
        self.runner = names[1] if is_stage else "runner"

    def rewrite(self) -> None:
        for use in self.file.nodes(ast.Attribute, self.method):
            if dotted(use.value) == self.runner:
                if not self._runner_attribute(use) and use.attr in GONE:
                    self._report(use, f"runner.{use.attr} is gone or changed", GONE[use.attr])
            elif dotted(use.value) == "self":
                self._helper(use)
            elif use.attr == "grad" and "outputs" in self.at_hand:
                fix = "read gradients in a subclass of OptimWrapper, in `step`"
                self._report(use, "gradients are cleared before this stage now", fix)

    def _runner_attribute(self, use: ast.Attribute) -> bool:
        file, above = self.file, self.file.parent(use)
        if not isinstance(use.ctx, ast.Load):
            return False
        if use.attr in MOVED:
            file.replace(use, f"{self.runner}.{MOVED[use.attr]}")
        elif use.attr in ("inner_iter", "_inner_iter") and "batch_idx" in self.at_hand:
            file.replace(use, "batch_idx")
        elif use.attr == "current_lr" and isinstance(above, ast.Call):
            self._write(above, f"{self.runner}.optim_wrapper.get_lr()['lr']")
        elif use.attr == "model":
            self._unwrap(use)
        elif use.attr == "outputs":
            return self._outputs(above)
        else:
            return use.attr == "log_buffer" and self._log(use)
        return True

    def _unwrap(self, model: ast.Attribute) -> None:
        """mmcv always wrapped the model; mmengine wraps it only in a distributed run."""
        file = self.file
        tests = file.calls_named("hasattr", "getattr", within=self.method)
        asks = any(getattr(one, "value", "") == "module" for call in tests for one in call.args)
        if asks or file.calls_named("is_module_wrapper", "is_model_wrapper", within=self.method):
            return
        holder = file.parent(model)
        aliases = [dotted(one) for one in holder.targets] if isinstance(holder, ast.Assign) else []
        for use in file.nodes(ast.Attribute, self.method):
            if use.attr == "module" and (use.value is model or dotted(use.value) in aliases):
                inner = file.code(use.value)
                self._write(use, f"getattr({inner}, 'module', {inner})")

    def _outputs(self, item: ast.AST | None) -> bool:
        forms = dict(log_vars="outputs", loss="outputs['loss']")
        forms["num_samples"] = "len(data_batch['inputs'])"
        match item:
            case ast.Subscript(slice=ast.Constant(str(key)), ctx=ast.Load()) if key in forms:
                if (
                    "outputs" in self.at_hand
                    and getattr(self.file.parent(item), "attr", "") != "backward"
                ):
                    self._write(item, forms[key])
                    return True
        return False

    def _log(self, buffer: ast.Attribute) -> bool:
        file, hub = self.file, f"{self.runner}.message_hub"
        statement = file.statement(buffer)
        match statement:
            case ast.Assign([ast.Subscript(ast.Attribute(holder, "output"), key)], value):
                is_text = isinstance(key, ast.Constant)
                name = f"'train/{getattr(key, 'value', '')}'" if is_text else "'train/' + "
                name = file.style.adapt(name) + ("" if is_text else file.code(key))
                function, items = f"{hub}.update_scalar", [name, file.code(value)]
            case ast.Expr(ast.Call(ast.Attribute(holder, "update"), [values, *_])):
                prefixed = file.style.adapt("{f'train/{key}': value for key, value in ")
                function, items = (
                    f"{hub}.update_scalars",
                    [f"{prefixed}{file.code(values)}.items()}}"],
                )
            case ast.Assign([ast.Attribute(holder, "ready")]) if holder is buffer:
                file.remove(statement)
                return True
            case _:
                return False
        if holder is buffer:
            room = file.style.width - statement.col_offset
            file.replace(
                statement, file.style.bracketed(function, items, file.indent(statement), room)
            )
        return holder is buffer

    def _helper(self, use: ast.Attribute) -> None:
        call = self.file.parent(use)
        if use.attr in HELPERS:
            self.file.replace(use, f"self.{HELPERS[use.attr]}")
        elif use.attr in ("every_n_inner_iters", "end_of_epoch") and isinstance(call, ast.Call):
            if not call.args or dotted(call.args[0]) != self.runner:
                return
            loader = f"{self.runner}.train_dataloader, " if use.attr == "end_of_epoch" else ""
            if "batch_idx" in self.at_hand:
                self.file.replace(call.args[0], f"{loader}batch_idx")
            else:
                self._report(use, f"{use.attr} takes `batch_idx` now", GONE["inner_iter"])

    def _write(self, node: ast.expr, code: str) -> None:
        self.file.replace(node, self.file.style.adapt(code))

    def _report(self, node: ast.AST, message: str, fix: str) -> None:
        self.context.report(Safety.MANUAL, self.file.path, node, message, fix)
