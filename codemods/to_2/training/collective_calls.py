"""Calls that wait for every rank, in code that only some ranks reach."""

import ast
import re
from textwrap import dedent, indent

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from codemods.shared.tracing import called_function, code_run_by, values_of
from codemods.to_2.batches import sides, varies_with_batch
from codemods.to_2.training.configured_parts import methods_of_part
from migrate.api import Context, Example, PythonFile, Safety, Shape, dotted, keyword, last_name

_BETWEEN_BATCHES = re.compile(r"(before|after)_((train_|val_)?epoch|run)")
_OF_TORCH = {
    *("all_reduce", "all_gather", "all_gather_object", "all_to_all", "barrier", "broadcast"),
    *("broadcast_object_list", "gather", "reduce", "reduce_scatter", "scatter"),
}
_OF_MMDET = {"reduce_mean", "all_reduce_dict", "sync_random_seed", "allreduce_grads"}
# All that a helper calls when it only averages; any other work might not bear zeros.
_AVERAGING = {
    *("all_reduce", "reduce_mean", "clone", "detach", "float", "div", "div_", "item", "clamp"),
    *("is_available", "is_initialized", "is_floating_point", "get_world_size", "get_dist_info"),
}
# Whatever stands under one of these may run any number of times.
_CHOICES = (
    *(ast.If, ast.IfExp, ast.BoolOp, ast.For, ast.While, ast.Try, ast.Lambda, ast.FunctionDef),
    *(ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp),
)
_OF_FLOATS = ("sigmoid", "softmax", "float", "detach")
_OF_INTEGERS = ("long", "int", "bool", "argmax", "argmin", "nonzero")
_HEAD = """
from mmdet.core import reduce_mean
{}

def loss(self, errors, weights):
{}"""
_STAND_IN = """
    import torch
    import torch.distributed as dist


    def total_weight(scores):
        if len(scores) > 0:
            weights = scores.{}
        else:
            weights = torch.tensor({}).cuda()
        dist.all_reduce(weights)
    """
_WITH_PART = """
    from mmdet.core import reduce_mean


    class Stages:
        def train_masks(self, stage, masks):
            if len(masks) == 0:
                return {}
            return self.mask_head[stage].loss(masks)


    class Averaging:
        def loss(self, masks):
            return masks.mean() / reduce_mean(masks.sum())
    """
_PARTS = "model = dict(type='Stages', {}=[dict(type='Averaging')])\n"
_IMPORT = "\nfrom mmdet_compat.collectives import or_zeros\n"


def _example(before: str, after: str = "", findings: tuple[Safety, ...] = ()) -> Example:
    old, new = (indent(dedent(text).lstrip("\n"), "    ") for text in (before, after))
    result = _HEAD.format(_IMPORT, new) if after else None
    return Example(_HEAD.format("", old), result, "head.py", findings, shape=Shape.PLUGIN)


class CollectiveCalls(OwnCodeCodemod):
    """Make every rank take part in a sum that the code only asks for when it has positives.

    A rank that skips `reduce_mean` or `all_reduce` leaves the others waiting for ever, or pairs its
    next call with the wrong one. It now adds zeros. Where all ranks take the same branch, the
    numbers are unchanged. Other collective calls that depend on the batch are a finding. An
    integer zero that a rank without positives would add to the others' floats becomes a float.
    """

    id = "collective-calls"
    version = "2.x"
    safety = Safety.REVIEW
    shapes = (Shape.FORK, Shape.PLUGIN)
    examples = (
        Example(_STAND_IN.format("detach().sum()", 0), _STAND_IN.format("detach().sum()", 0.0)),
        Example(_STAND_IN.format("sigmoid().argmax(1).detach()", 0)),
        Example(_STAND_IN.format("sigmoid().sum()", 0), _STAND_IN.format("sigmoid().sum()", 0.0)),
        Example(_STAND_IN.format("gt(0).sum()", 0)),
        Example(
            _WITH_PART,
            given={"configs/a.py": _PARTS.format("mask_head")},
            findings=(Safety.MANUAL,),
        ),
        Example(_WITH_PART, given={"configs/a.py": _PARTS.format("bbox_head")}),
        _example(
            """
            count = len(weights)
            if count > 0:
                return errors.sum() / reduce_mean(weights.sum())
            return errors.sum()
            """,
            """
            count = len(weights)
            if count > 0:
                return errors.sum() / reduce_mean(or_zeros(weights.sum()))
            else:
                # the other ranks wait for this one
                reduce_mean(or_zeros(None))
            return errors.sum()
            """,
            (Safety.REVIEW,),
        ),
        _example(
            """
            if not weights.numel():
                return errors.sum()
            if self.sync:
                weights = reduce_mean(weights.sum())
            return errors.sum() / weights.sum()
            """,
            """
            if not weights.numel():
                # the other ranks wait for this one
                if self.sync:
                    reduce_mean(or_zeros(None))
                return errors.sum()
            if self.sync:
                weights = reduce_mean(or_zeros(weights.sum()))
            return errors.sum() / weights.sum()
            """,
            (Safety.REVIEW,),
        ),
        _example(
            "if weights.any():\n    return [reduce_mean(one) for one in weights]\n",
            findings=(Safety.MANUAL,),
        ),
        _example(
            """
            total = reduce_mean(weights.sum())
            if total > 0 and len(self.strides) > 1:
                return reduce_mean(errors.sum()) / total
            """
        ),
        Example(
            """
            import torch.distributed as dist


            def after_train_epoch(self, runner):
                states = norms_of(runner.model)
                if len(states) == 0:
                    return
                dist.all_reduce(states)
            """
        ),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        choices: list[ast.If | ast.IfExp] = [*file.nodes(ast.If), *file.nodes(ast.IfExp)]
        for choice in choices:
            is_certain = varies_with_batch(file, choice.test)
            if not is_certain and not _tests_unknown_count(file, choice.test):
                continue
            method = file.enclosing(choice, ast.FunctionDef)
            if method and _BETWEEN_BATCHES.fullmatch(method.name):
                continue
            if isinstance(choice, ast.If):
                _make_zeros_float(file, choice, context)
            one, other = (_collectives(file, side, context) for side in sides(file, choice))
            if [dotted(call.func) for call in one] == [dotted(call.func) for call in other]:
                continue
            first = (one or other)[0]
            message = f"only ranks whose batch leads here call {last_name(first.func)}"
            if isinstance(choice, ast.If) and _add_zeros(file, choice, one, other, context):
                message += ", which hung a distributed run; the others now add zeros"
                fix = "check that zero is what a rank without positives should add"
                context.report(Safety.REVIEW, file.path, first, message, fix)
            else:
                fix = f"make the same calls on both sides of `{ast.unparse(choice.test)}`"
                message += ", so a distributed run can hang"
                safety = Safety.MANUAL if is_certain else Safety.REVIEW
                context.report(safety, file.path, first, message, fix)


def _make_zeros_float(file: PythonFile, choice: ast.If, context: Context) -> None:
    """An integer zero that stands in for a computed weight aborts the sum over the ranks."""
    for empty, full in ((choice.body, choice.orelse), (choice.orelse, choice.body)):
        computed = {
            dotted(one.targets[0]): one.value for one in full if isinstance(one, ast.Assign)
        }
        for one in (one for one in empty if isinstance(one, ast.Assign)):
            other, owner = computed.get(dotted(one.targets[0])), file.enclosing(one, ast.ClassDef)
            zero = _integer_zero(file, one.value)
            steps = [
                step.value
                for step in full
                if isinstance(step, ast.Assign)
                and dotted(step.targets[0]) == dotted(one.targets[0])
            ]
            is_float = other and _gives_floats(file, steps)
            if zero and is_float and _collectives(file, [owner or file.tree], context):
                file.replace(zero, "0.0")


def _gives_floats(file: PythonFile, steps: list[ast.expr]) -> bool:
    """By the last call in these assignments that tells. Only floats have a gradient to detach."""
    calls = [c for step in steps for c in file.calls_named(*_OF_FLOATS, *_OF_INTEGERS, within=step)]
    names = [last_name(call.func) for call in sorted(calls, key=lambda call: file.span(call)[1])]
    telling = [name for name in names if name != "detach"] or names
    return bool(telling) and telling[-1] in _OF_FLOATS


def _integer_zero(file: PythonFile, value: ast.expr) -> ast.Constant | None:
    for call in file.nodes(ast.Call, value):
        match call:
            case ast.Call(args=[ast.Constant(int(0)) as zero]) if not keyword(call, "dtype"):
                if file.qualified(call.func) == "torch.tensor":
                    return zero
    return None


def _tests_unknown_count(file: PythonFile, test: ast.expr) -> bool:
    """`n > 0` or `n == 0`, for an `n` that is an argument or that another method returned."""
    match test:
        case ast.Compare(ast.Name(name) as count, [ast.Gt() | ast.Eq()], [ast.Constant(0)]):
            function = file.enclosing(test, ast.FunctionDef)
            given = function and name in (one.arg for one in function.args.args)
            makers = (
                dotted(one.func) for one in values_of(file, count) if isinstance(one, ast.Call)
            )
            return bool(given) or any((one or "").startswith("self.") for one in makers)
    return False


def _collectives(file: PythonFile, side: list[ast.AST], context: Context) -> list[ast.Call]:
    """The calls that wait for the other ranks, themselves or in the functions that they run."""

    def waits(call: ast.Call) -> bool:
        callee = called_function(context, file, call)
        callees = [callee] if callee else methods_of_part(context, file, call)
        run = [step for one in callees for step in code_run_by(context, *one)]
        inner = [(home, one) for home, code in run for one in home.nodes(ast.Call, code)]
        return any(_library_name(*pair, context) for pair in [(file, call), *inner])

    calls = (call for node in side for call in file.nodes(ast.Call, node))
    return [call for call in calls if last_name(call.func) != "or_zeros" and waits(call)]


def _library_name(file: PythonFile, call: ast.Call, context: Context) -> str | None:
    source = context.classes.resolve(file.qualified(call.func) or "", file.path)
    name = source.rpartition(".")[2]
    of_torch = source.startswith("torch.distributed.") and name in _OF_TORCH
    of_mmdet = source.startswith(("mmdet.", "mmcv.")) and name in _OF_MMDET
    return name if of_torch or of_mmdet else None


def _only_sums(file: PythonFile, call: ast.Call, context: Context) -> bool:
    """Whether it takes one tensor, and sums or averages it over the ranks."""
    operation = keyword(call, "op", 1)
    is_sum = operation is not None and last_name(operation) == "SUM"
    if not call.args or len(call.args) + len(call.keywords) != 1 + is_sum:
        return False
    if callee := called_function(context, file, call):
        home, function = callee
        inner = _collectives(home, [*function.body], context)
        is_direct = len(inner) == 1 and not called_function(context, home, inner[0])
        called = {last_name(one.func) for one in home.nodes(ast.Call, function)}
        return is_direct and called <= _AVERAGING and _only_sums(home, inner[0], context)
    return _library_name(file, call, context) in ("all_reduce", "reduce_mean")


def _add_zeros(
    file: PythonFile, choice: ast.If, one: list[ast.Call], other: list[ast.Call], context: Context
) -> bool:
    """Give the side that has no collective calls those of the other, if they all are plain sums."""
    idle = choice.orelse if one else choice.body
    in_loop = any(isinstance(above, ast.For | ast.While) for above in file.ancestors(choice))
    ends_loop = in_loop and any(isinstance(n, ast.Return | ast.Break) for n in ast.walk(choice))
    if (one and other) or ends_loop or (idle and file.is_elif(idle[0])):
        return False
    guards = [_guards(file, choice, call) for call in one or other]
    if None in guards or not all(_only_sums(file, call, context) for call in one or other):
        return False
    or_zeros = use_support(context, file, "collectives.or_zeros")
    lines = ["# the other ranks wait for this one"]
    for call, tests in zip(one or other, guards, strict=True):
        file.replace(call.args[0], f"{or_zeros}({file.code(call.args[0])})")
        code = f"{file.code(call.func)}({or_zeros}(None))"
        for test in tests or ():
            code = f"if {ast.unparse(test)}:\n{indent(code, '    ')}"
        lines.append(code)
    if idle:
        file.insert_before(idle[0], "\n".join(lines))
    else:
        file.insert_after(choice, "else:\n" + indent("\n".join(lines), "    "))
    return True


def _guards(file: PythonFile, choice: ast.If, call: ast.Call) -> list[ast.expr] | None:
    """The tests of settings that stand between the choice and the call; None if more does."""
    outside, tests = {choice, *file.ancestors(choice)}, []
    for above in file.ancestors(call):
        if above in outside or not isinstance(above, _CHOICES):
            continue
        if not isinstance(above, ast.If) or not any(call in ast.walk(one) for one in above.body):
            return None
        if any(
            one.id != "self" and not file.qualified(one) for one in file.nodes(ast.Name, above.test)
        ):
            return None
        tests.append(above.test)
    return tests
