"""What a hook's method reads from mmcv's runner, as read from mmengine's."""

import ast

from codemods.shared.support import use_support
from codemods.to_3.plugin_code import parameters
from migrate.api import Config, Context, PythonFile, Safety, dotted, last_name, resolved_configs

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


def reads_scores(file: PythonFile, method: ast.FunctionDef) -> bool:
    """Whether it reads what the evaluation left in the log buffer, and nothing else there."""
    uses = file.nodes(ast.Attribute, method)
    parts = [use for use in uses if last_name(use.value) == "log_buffer" and use.attr != "ready"]
    stores = (getattr(file.parent(use), "ctx", None) for use in parts)
    is_written = any(isinstance(one, ast.Store) for one in stores)
    return {use.attr for use in parts} == {"output"} and not is_written


def sets_training_mode(file: PythonFile, method: ast.FunctionDef) -> bool:
    """Whether it, or a function that it calls, does what a later `model.train()` may undo."""
    return any(
        use.attr in ("requires_grad_", "eval")
        or (use.attr == "requires_grad" and isinstance(use.ctx, ast.Store))
        for use in _attributes(file, method)
    )


def reads_gradients(file: PythonFile, method: ast.FunctionDef) -> bool:
    clips = file.calls_named("clip_grad_norm_", within=method)  # also used to measure them
    return bool(clips) or any(use.attr == "grad" for use in _attributes(file, method))


def _attributes(file: PythonFile, method: ast.FunctionDef) -> list[ast.Attribute]:
    """Those in a method, and in the functions beside it that it calls."""
    called = {last_name(call.func) for call in file.nodes(ast.Call, method)}
    functions = [method, *(one for one in file.nodes(ast.FunctionDef) if one.name in called)]
    return [use for function in functions for use in file.nodes(ast.Attribute, function)]


def _hooked_configs(scan: Context) -> list[Config]:
    return [one for one in resolved_configs(scan).values() if one.get("custom_hooks")]


def _has_rate_policy(scan: Context) -> bool:
    return any(one.get("lr_config") for one in _hooked_configs(scan))


def _skips_evaluations(scan: Context) -> bool:
    return any(one.find("evaluation.interval", 1) != 1 for one in _hooked_configs(scan))


class HookBody:
    def __init__(
        self, file: PythonFile, context: Context, method: ast.FunctionDef, stage: str
    ) -> None:
        self.file, self.context, self.method, self.stage = file, context, method, stage
        self.has_batch = stage.endswith("_iter") and stage.startswith(("before_", "after_"))
        self.is_moved = stage == "after_val_epoch" != method.name
        """It ran at the end of an epoch, and now runs after the evaluation, an epoch further on."""
        names = parameters(method)
        is_stage = method.name.startswith(("before_", "after_")) and len(names) > 1
        self.runner = names[1] if is_stage else "runner"
        self.hub = f"{self.runner}.message_hub"

    def rewrite(self) -> None:
        if self.is_moved:
            self._take_scores()
        for use in self.file.nodes(ast.Attribute, self.method):
            if dotted(use.value) == self.runner:
                if not self._runner_attribute(use) and use.attr in GONE:
                    self._report(use, f"runner.{use.attr} is gone or changed", GONE[use.attr])
            elif dotted(use.value) == "self":
                self._helper(use)
            elif use.attr == "val_step":
                self._val_step(use)
        for item in self.file.nodes(ast.Subscript, self.method):
            sets_rate = getattr(item.slice, "value", "") == "lr" and type(item.ctx) is ast.Store
            if sets_rate and self.context.scan.fact(_has_rate_policy):
                message = (
                    "mmcv's policy set the rate anew each epoch; mmengine's builds on this one"
                )
                self._report(item, message, "see whether the change should last", Safety.REVIEW)

    def _take_scores(self) -> None:
        file, body = self.file, self.method.body
        names = "metrics = {name.split('/')[-1]: score for name, score in metrics.items()}"
        file.insert_before(body[bool(ast.get_docstring(self.method))], file.style.adapt(names))
        if self.context.scan.fact(_skips_evaluations):
            message = "this reads scores, so it now runs only in the epochs that are evaluated"
            self._report(self.method, message, "move the rest to after_train_epoch", Safety.REVIEW)
        own = file.enclosing(self.method, ast.ClassDef)
        for call in file.nodes(ast.Call, self.method):
            helpers = [
                f for f in file.nodes(ast.FunctionDef, own) if f.name == last_name(call.func)
            ]
            if any(u.attr == "epoch" for f in helpers for u in file.nodes(ast.Attribute, f)):
                message = "this now runs after the evaluation, where runner.epoch is one higher"
                self._report(call, message, "subtract 1 in the method that it calls")

    def _val_step(self, method: ast.Attribute) -> None:
        call = self.file.parent(method)
        if isinstance(call, ast.Call) and call.args:
            step = use_support(self.context, self.file, "val_losses.loss_step")
            model, batch = (self.file.code(one) for one in (method.value, call.args[0]))
            # The last releases of 2.x named the values `loss_val` and so on.
            texts = (str(one.value) for one in self.file.nodes(ast.Constant))
            is_late = any(text.startswith("loss") and text.endswith("_val") for text in texts)
            suffix = self.file.style.adapt(", '_val'") if is_late else ""
            self.file.replace(call, f"{step}({model}, {batch}{suffix})")

    def _runner_attribute(self, use: ast.Attribute) -> bool:
        file, above = self.file, self.file.parent(use)
        if not isinstance(use.ctx, ast.Load):
            return use.attr in ("_max_epochs", "_max_iters") and self._set_length(use)
        if use.attr in ("epoch", "_epoch") and self.is_moved:
            self._previous_epoch(use)
        elif use.attr in MOVED:
            file.replace(use, f"{self.runner}.{MOVED[use.attr]}")
        elif use.attr in ("inner_iter", "_inner_iter") and self.has_batch:
            file.replace(use, "batch_idx")
        elif use.attr == "current_lr" and isinstance(above, ast.Call):
            self._write(above, f"{self.runner}.optim_wrapper.get_lr()['lr']")
        elif use.attr == "model":
            self._unwrap(use)
        elif use.attr == "outputs":
            return self._outputs(above)
        else:
            return use.attr == "log_buffer" and (self._read_log(above) or self._log(use))
        return True

    def _previous_epoch(self, epoch: ast.Attribute) -> None:
        match above := self.file.parent(epoch):
            case ast.BinOp(op=ast.Add(), right=ast.Constant(1)):
                self.file.replace(above, f"{self.runner}.epoch")
            case ast.BinOp() | ast.UnaryOp() | ast.Attribute():
                self.file.replace(epoch, f"({self.runner}.epoch - 1)")
            case _:
                self.file.replace(epoch, f"{self.runner}.epoch - 1")

    def _set_length(self, length: ast.Attribute) -> bool:
        statement, loop = self.file.statement(length), f"{self.runner}.train_loop"
        counter = f"{self.runner}.{length.attr.removeprefix('_max_').removesuffix('s')}"
        value = ast.unparse(statement.value) if isinstance(statement, ast.Assign) else None
        if value in (counter, f"{counter} + 1", "0"):
            self.file.replace(statement, f"{loop}.stop_training = True")
        else:
            self.file.replace(length, f"{loop}.{length.attr}")
        return True

    def _scalar(self, key: ast.expr) -> str:
        return f"{self.hub}.get_scalar({self._logged_name(key)})"

    def _logged_name(self, key: ast.expr) -> str:
        if isinstance(key, ast.Constant):
            return self.file.style.adapt(f"'train/{key.value!s}'")
        return self.file.style.adapt("'train/' + ") + self.file.code(key)

    def _read_log(self, part: ast.AST | None) -> bool:
        """mmcv emptied the history at each epoch; the message hub keeps it all."""
        is_epoch_end = self.stage == "after_train_epoch"
        match part, part and self.file.parent(part):
            case ast.Attribute(attr="output", ctx=ast.Load()) as output, _ if self.is_moved:
                self.file.replace(output, "metrics")
            case ast.Attribute(attr="ready", ctx=ast.Load()) as ready, _ if self.is_moved:
                self.file.replace(ready, "bool(metrics)")
            case ast.Attribute(attr="val_history"), ast.Subscript(_, key, ast.Load()) as item if (
                is_epoch_end or self.stage == "after_train_iter"
            ):
                start = (
                    f"-len({self.runner}.train_dataloader)" if is_epoch_end else "-batch_idx - 1"
                )
                self.file.replace(item, f"{self._scalar(key)}.data[0][{start}:].tolist()")
            case _:
                return False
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
        """mmengine's `outputs` are the logged values, as tensors; later they are in the hub."""
        if not isinstance(item, ast.Subscript) or not isinstance(item.ctx, ast.Load):
            return False
        above, is_step = self.file.parent(item), self.stage == "after_train_iter"
        is_epoch_end = self.stage == "after_train_epoch"
        match getattr(item.slice, "value", None), above:
            case "log_vars", ast.Subscript(_, key, ast.Load()) as one if is_step:
                self.file.replace(one, f"float(outputs[{self.file.code(key)}])")
            case "log_vars", ast.Subscript(_, key, ast.Load()) as one if is_epoch_end:
                self.file.replace(one, f"{self._scalar(key)}.current()")
            case "log_vars", _ if is_step:
                self._write(item, "{name: float(value) for name, value in outputs.items()}")
            case "loss", ast.Attribute(attr="item") as method if is_epoch_end:
                call = self.file.parent(method)
                assert isinstance(call, ast.expr)
                self.file.replace(call, f"{self._scalar(item.slice)}.current()")
            case "loss", _ if is_step and last_name(above or item) != "backward":
                self.file.replace(item, f"outputs[{self.file.code(item.slice)}]")
            case "num_samples", _ if is_step:
                self._write(item, "len(data_batch['inputs'])")
            case _:
                return False
        return True

    def _log(self, buffer: ast.Attribute) -> bool:
        file, hub = self.file, self.hub
        statement = file.statement(buffer)
        match statement:
            case ast.Assign([ast.Subscript(ast.Attribute(holder, "output"), key)], value):
                function, items = f"{hub}.update_scalar", [self._logged_name(key), file.code(value)]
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
        if self.is_moved and use.attr == "every_n_epochs" and isinstance(call, ast.Call):
            self.file.replace(call, f"({self.runner}.epoch % {self.file.code(call.args[-1])} == 0)")
        elif self.is_moved and use.attr == "is_last_epoch" and isinstance(call, ast.Call):
            self.file.replace(call, f"({self.runner}.epoch == {self.runner}.max_epochs)")
        elif use.attr in HELPERS:
            self.file.replace(use, f"self.{HELPERS[use.attr]}")
        elif use.attr in ("every_n_inner_iters", "end_of_epoch") and isinstance(call, ast.Call):
            if not call.args or dotted(call.args[0]) != self.runner:
                return
            loader = f"{self.runner}.train_dataloader, " if use.attr == "end_of_epoch" else ""
            if self.has_batch:
                self.file.replace(call.args[0], f"{loader}batch_idx")
            else:
                self._report(use, f"{use.attr} takes `batch_idx` now", GONE["inner_iter"])

    def _write(self, node: ast.expr, code: str) -> None:
        self.file.replace(node, self.file.style.adapt(code))

    def _report(
        self, node: ast.AST, message: str, fix: str, safety: Safety = Safety.MANUAL
    ) -> None:
        self.context.report(safety, self.file.path, node, message, fix)
