"""How a script learns its rank on the machine."""

import ast

from codemods.shared.own_code import OwnCodeCodemod
from migrate.api import Context, Example, PythonFile


class LocalRank(OwnCodeCodemod):
    """Accept `--local-rank`, and torchrun's `LOCAL_RANK`.

    Torch 2's launcher spells the flag with a hyphen. `torchrun` passes no flag at all, so a script
    that never reads the variable would put every process on the first GPU.
    """

    id = "local-rank"
    version = "2.x"
    triggers = ("--local_rank",)
    examples = (
        Example(
            """
            parser.add_argument('--local_rank', type=int, default=0)
            os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
            """,
            """
            parser.add_argument('--local_rank', '--local-rank', type=int, default=0)
            os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
            """,
        ),
        Example(
            """
            import os

            parser.add_argument('--local_rank', type=int, default=0)
            """,
            """
            import os

            parser.add_argument(
                '--local_rank',
                '--local-rank',
                type=int,
                default=os.environ.get('LOCAL_RANK', 0))
            """,
        ),
        Example("parser.add_argument('--local-rank', '--local_rank', type=int)\n"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        for call in file.calls_named("add_argument"):
            flags = [one.value for one in call.args if isinstance(one, ast.Constant)]
            if "--local_rank" not in flags or file.mentions("--local-rank"):
                continue
            with file.edit_call(call) as edit:
                edit.insert(len(call.args), file.style.adapt("'--local-rank'"))
                if not file.mentions("LOCAL_RANK"):
                    # argparse passes a default that is a string through `type`.
                    given = [file.code(one.value) for one in call.keywords if one.arg == "default"]
                    arguments = ", ".join([file.style.adapt("'LOCAL_RANK'"), *given])
                    edit.set("default", f"{file.require('os')}.environ.get({arguments})")
