import ast
import re

from codemods.leftovers.shell import commands
from codemods.mmdet.moved_keys import replacement
from codemods.mmdet.target import target_of
from migrate.api import Codemod, Context, Example, Safety, Shape

_SCRIPT = re.compile(r"(?:.*/)?((?:dist_|slurm_)?(train|test)\.(?:py|sh))")
_MANUAL = (Safety.MANUAL,)


class RejectedFlags(Codemod):
    """Name the options in launch scripts that mmdet 3's tools refuse, or take and ignore.

    Also a script of the project that takes `--local_rank` only, which torch 2's launcher spells
    `--local-rank`.
    """

    id = "rejected-flags"
    version = "3.0"
    safety = Safety.MANUAL
    examples = (
        Example("python tools/train.py a.py --seed 1\n", path="run.sh", findings=_MANUAL),
        Example("python train.py a.py --seed 1\n", path="run.sh", given={"train.py": ""}),
        Example(
            "./dist_test.sh a.py --cfg-options data.workers_per_gpu=1\n",
            path="run.sh",
            shape=Shape.CONFIGS,
            findings=_MANUAL,
        ),
        Example("parser.add_argument('--local_rank')\n", findings=_MANUAL),
        Example("parser.add_argument('--local_rank', '--local-rank')\n"),
    )

    def run(self, context: Context) -> None:
        for path in filter(context.selected, context.matching("*.sh", "*.slurm", "*.sbatch")):
            for words in commands(context.read(path) or ""):
                _check_command(context, path, words)
        for file in context.python_files("--local_rank"):
            for call in file.calls_named("add_argument") if context.selected(file.path) else ():
                names = {one.value for one in call.args if isinstance(one, ast.Constant)}
                if "--local_rank" in names and "--local-rank" not in names:
                    message = "torch 2's launcher passes --local-rank, which this does not take"
                    context.report(Safety.MANUAL, file.path, call, message, "accept both")


def _check_command(context: Context, path: str, words: list[tuple[int, str]]) -> None:
    scripts = ((at, _SCRIPT.fullmatch(text)) for at, (_, text) in enumerate(words))
    start, script = next((pair for pair in scripts if pair[1]), (0, None))
    if not script:
        return
    is_own = context.matching(script[1], f"*/{script[1]}")
    is_stock = context.project.shape is not Shape.FORK  # a fork still takes the old keys
    taken, flag = target_of(context).flags[script[2]].split(), ""
    for line, text in words[start + 1 :]:
        key = text.partition("=")[0]
        if text.startswith("--"):
            flag = key
            # argparse also takes the start of an option.
            if not is_own and not any(one.startswith(key) for one in taken):
                message = f"mmdet 3's {script[2]}.py has no option {key}"
                context.report(Safety.MANUAL, path, line, message, "use --cfg-options")
        elif flag == "--cfg-options" and (instead := replacement(key, stock=True)) and is_stock:
            context.report(Safety.MANUAL, path, line, f"nothing reads {key}", f"see {instead}")
