import ast

from codemods.mmdet.methods import RENAMED
from codemods.shared.support import use_support
from codemods.to_3.plugin.base import ClassCodemod
from codemods.to_3.plugin.hook_body import (
    HookBody,
    reads_gradients,
    reads_scores,
    sets_training_mode,
)
from codemods.to_3.plugin_code import OwnClass, parameters
from migrate.api import Context, Example, PythonFile, Safety, last_name

ARGUMENTS = {
    "before_train_iter": ("batch_idx", "data_batch"),
    "after_train_iter": ("batch_idx", "data_batch", "outputs"),
    "before_val_iter": ("batch_idx", "data_batch"),
    "after_val_iter": ("batch_idx", "data_batch", "outputs"),
    "after_val_epoch": ("metrics",),
}
NEW_STAGES = {
    *(f"{when}_{what}" for when in ("before", "after") for what in ("train", "val", "test")),
    *("before_test_epoch", "after_test_epoch", "before_test_iter", "after_test_iter"),
    *("before_save_checkpoint", "after_load_checkpoint"),
    *("_before_epoch", "_after_epoch", "_before_iter", "_after_iter"),
}


class Hooks(ClassCodemod):
    """Give a hook's methods mmengine's names and arguments, and follow what moved on the runner.

    `before_epoch` and its like would never be called, `before_run` would run before the weights
    are loaded, and there is no `log_buffer`. A method that reads the evaluation's scores moves to
    `after_val_epoch`. What has no equal on the new runner is a finding.
    """

    id = "plugin-hooks"
    triggers = ("runner",)
    examples = (
        Example(
            """
            from mmcv.runner import Hook


            class Rate(Hook):
                def before_epoch(self, runner):
                    runner.model.module.epoch = runner.epoch

                def after_train_iter(self, runner):
                    if self.every_n_iters(runner, 10):
                        groups = runner.optimizer.param_groups
                        runner.log_buffer.output['groups'] = len(groups)
            """,
            """
            from mmcv.runner import Hook


            class Rate(Hook):
                def before_train_epoch(self, runner):
                    getattr(runner.model, 'module', runner.model).epoch = runner.epoch

                def after_train_iter(
                        self, runner, batch_idx, data_batch=None, outputs=None):
                    if self.every_n_train_iters(runner, 10):
                        groups = runner.optim_wrapper.optimizer.param_groups
                        runner.message_hub.update_scalar('train/groups', len(groups))
            """,
            path="rate.py",
        ),
        Example(
            """
            from mmcv.runner import Hook


            class Stamp(Hook):
                def after_train_epoch(self, runner):
                    runner.meta['stamp'] = runner.epoch
            """,
            path="stamp.py",
            findings=(Safety.MANUAL,),
        ),
        Example(
            """
            from mmcv.runner import Hook


            class Enough(Hook):
                def after_train_epoch(self, runner):
                    if runner.epoch > 2 and runner.log_buffer.output.get('bbox_mAP', 0) > 0.5:
                        runner._max_epochs = runner.epoch + 1
            """,
            """
            from mmcv.runner import Hook


            class Enough(Hook):
                def after_val_epoch(self, runner, metrics=None):
                    metrics = {name.split('/')[-1]: score for name, score in metrics.items()}
                    if runner.epoch - 1 > 2 and metrics.get('bbox_mAP', 0) > 0.5:
                        runner.train_loop.stop_training = True
            """,
            path="enough.py",
        ),
        Example(
            """
            from mmcv.runner import Hook


            class Thaw(Hook):
                def before_epoch(self, runner):
                    runner.model.requires_grad_(True)
            """,
            """
            from mmcv.runner import Hook


            class Thaw(Hook):
                def before_train_iter(self, runner, batch_idx, data_batch=None):
                    if batch_idx > 0:  # once an epoch, and after mmengine has called model.train()
                        return
                    runner.model.requires_grad_(True)
            """,
            path="thaw.py",
        ),
        Example(
            """
            from mmcv.runner import Hook


            class Watch(Hook):
                def after_train_epoch(self, runner):
                    print([one.grad for one in runner.model.parameters()])
            """,
            """
            from mmcv.runner import Hook

            from mmdet_compat.late_clearing import reads_gradients


            @reads_gradients
            class Watch(Hook):
                def after_train_epoch(self, runner):
                    print([one.grad for one in runner.model.parameters()])
            """,
            path="watch.py",
        ),
        Example("class Timer:\n    def before_epoch(self, runner):\n        pass\n", path="t.py"),
    )

    def visit_class(self, own: OwnClass, file: PythonFile, context: Context) -> None:
        for parent in sorted(own.mmcv_parents - {"Hook"}):
            if parent.endswith("Hook") and own.info.methods:
                message = f"{own.info.name} overrides parts of mmcv's {parent}, which was rewritten"
                fix = "if a config still needs it, write it anew on mmengine's hooks"
                context.report(Safety.MANUAL, file.path, own.node, message, fix)
        if own.mmcv_parents != {"Hook"}:
            return
        _keep_gradients(own, file, context)
        as_found = {
            name for one in context.scan.classes.named(own.info.name) for name in one.methods
        }
        for name, method in own.info.methods.items():
            stage = RENAMED.get(name, name)
            if stage == "after_train_epoch" and reads_scores(file, method):
                stage = "after_val_epoch"  # mmengine evaluates after the end of the epoch
            elif stage == "before_train_epoch" and sets_training_mode(file, method):
                stage = "before_train_iter"
            if stage != name and own.method(stage):
                message = f"{name} is never called now, and the class has a {stage} too"
                context.report(Safety.MANUAL, file.path, method, message, "merge the two")
                continue
            if name in NEW_STAGES and name in as_found and name != "before_train":
                message = f"mmengine calls {name} as a stage of the run"
                context.report(Safety.MANUAL, file.path, method, message, "rename this method")
            if "_val_" in name and name in {*ARGUMENTS, "before_val_epoch"} & as_found:
                message = (
                    f"{name} ran only in a validation workflow; it now runs at each evaluation"
                )
                context.report(Safety.REVIEW, file.path, method, message, "check that it should")
            if stage == "before_train_iter" != RENAMED.get(name, name):
                _only_at_first_step(file, context, method)
            _header(file, method, stage)
            _calls(file, context, method, stage)
            HookBody(file, context, method, stage).rewrite()


def _keep_gradients(own: OwnClass, file: PythonFile, context: Context) -> None:
    is_marked = "reads_gradients" in map(last_name, own.node.decorator_list)
    if not is_marked and any(reads_gradients(file, one) for one in own.info.methods.values()):
        decorator = use_support(context, file, "late_clearing.reads_gradients")
        start = file.span(own.node)[0]
        file.splice(start, start, f"@{decorator}\n{file.indent(own.node)}")


def _only_at_first_step(file: PythonFile, context: Context, method: ast.FunctionDef) -> None:
    why = "# once an epoch, and after mmengine has called model.train()"
    first = method.body[bool(ast.get_docstring(method))]
    file.insert_before(first, f"if batch_idx > 0:  {why}\n{file.style.indent}return")
    for call in file.calls_named(method.name):
        message = f"{method.name} has become before_train_iter"
        context.report(Safety.MANUAL, file.path, call, message, "call that one")


def _header(file: PythonFile, method: ast.FunctionDef, stage: str) -> None:
    start = file.text.index(method.name, file.span(method)[0] + len("def"))
    file.splice(start, start + len(method.name), stage)
    if stage not in ARGUMENTS or len(parameters(method)) != 2 or method.args.kwarg:
        return
    added = "".join(
        f", {one}" if one == "batch_idx" else f", {one}=None" for one in ARGUMENTS[stage]
    )
    line = file.lines[method.lineno - 1].rstrip()
    if line.endswith("):") and len(line + added) + len(stage) - len(method.name) > file.style.width:
        opening = start + len(method.name) + 1
        file.splice(opening, opening, f"\n{file.indent(method)}{file.style.indent * 2}")
    end = file.span(method.args.args[1])[1]
    file.splice(end, end, added)


def _calls(file: PythonFile, context: Context, method: ast.FunctionDef, stage: str) -> None:
    """One stage may call another, or its parent's."""
    for call in file.calls_named(*RENAMED, *ARGUMENTS, within=method):
        if not isinstance(call.func, ast.Attribute) or len(call.args) != 1:
            continue
        callee = RENAMED.get(call.func.attr, last_name(call.func) or "")
        at_hand = ARGUMENTS.get(stage, ())
        given = [one if one in at_hand else "None" for one in ARGUMENTS.get(callee, ())]
        while given[-1:] == ["None"] and (len(given) > 1 or callee == "after_val_epoch"):
            given.pop()
        arguments = ", ".join([file.code(call.args[0]), *given])
        file.replace(call, f"{file.code(call.func.value)}.{callee}({arguments})")
