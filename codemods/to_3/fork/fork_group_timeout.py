import ast

from codemods.shared.own_code import OwnCodeCodemod
from codemods.shared.support import use_support
from migrate.api import Context, Example, PythonFile, Shape, keyword, last_name


class GroupTimeout(OwnCodeCodemod):
    """Let a fork's own `init_dist` take the timeout that its configs now give in seconds.

    Torch wants a `timedelta`, which a config cannot hold.
    """

    id = "fork-group-timeout"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = ("init_process_group",)
    examples = (
        Example(
            """
            def start(backend, **kwargs):
                dist.init_process_group(backend=backend, **kwargs)


            def start_on_slurm(backend, **kwargs):
                dist.init_process_group(backend)
            """,
            """
            from mmdet.compat.settings import group_options


            def start(backend, **kwargs):
                dist.init_process_group(backend=backend, **group_options(kwargs))


            def start_on_slurm(backend, **kwargs):
                dist.init_process_group(backend, **group_options(kwargs, 'timeout'))
            """,
        ),
        Example("dist.init_process_group('nccl')\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named(*self.triggers):
            spread = [one.value for one in call.keywords if one.arg is None]
            arguments: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
            function = file.enclosing(call, ast.FunctionDef)
            if any(last_name(getattr(one, "func", one)) == "group_options" for one in spread):
                continue
            if spread:
                convert = use_support(context, file, "settings.group_options")
                file.replace(spread[-1], f"{convert}({file.code(spread[-1])})")
            elif (
                function and function.args.kwarg and arguments and keyword(call, "timeout") is None
            ):
                convert = use_support(context, file, "settings.group_options")
                added = file.style.adapt(f"**{convert}({function.args.kwarg.arg}, 'timeout')")
                end = max(file.span(one)[1] for one in arguments)
                file.splice(end, end, f", {added}")
