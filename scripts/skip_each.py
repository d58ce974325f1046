"""Switch off each codemod that edits a sample, and see whether the result is named or works.

    python scripts/skip_each.py [--run] [SAMPLE...] [ID...]

With `--run`, each result that gets no new finding is trained on the real v3 runtime. It works if
it ends without an error and logs the losses and rates of the fully migrated sample.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.helpers.projects import FIXTURES, copy_sample, upgrade
from tests.helpers.runtime import Runtime
from tests.helpers.skipping import editing_codemods, new_findings

V2, V3 = Runtime("v2"), Runtime("v3")
STOCK_TRAIN = str(V3.site_packages / "mmdet/.mim/tools/train.py")
SEED = ("--cfg-options", "randomness.seed=1")
RANKS = ("--launcher", "pytorch")
#: What makes the data, on v2, and the command that is judged.
COMMANDS = {
    "glimpse": ((), ("tools/train.py", "configs/glimpse_3e.py", *RANKS)),
    "pairs": ((), ("tools/train.py", "configs/pairs.py", "--validate", *RANKS)),
    "twin-heads": ((), ("tools/train.py", "configs/twin_heads_sparse.py", "--validate", *RANKS)),
    "trays": (("make_data.py",), ("train.py", "configs/trays.py")),
    "sharp-head": (("make_data.py",), (STOCK_TRAIN, "configs/sharp.py", *SEED)),
    "plain-configs": (
        (FIXTURES / "configs/inputs.py", "inputs.json"),
        (STOCK_TRAIN, "configs/retina_pets_short.py", *SEED),
    ),
    "v1-configs": ((), (FIXTURES / "configs/one_step.py",)),  # it has no data
}


def numbers(project: Path, *options: str) -> list[str] | None:
    """What a copy of the project logs after this migration; None if it fails."""
    command = COMMANDS[project.name][1]
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(project, Path(folder, project.name))
        upgrade(copy, "--upstream", V2.site_packages, *options)
        if (copy / "setup.py").exists() and not (copy / "mmdet/version.py").exists():
            V3.run("setup.py", "--version", cwd=copy, check=False)  # this writes that file
        ranks = 2 if RANKS[0] in command else 1
        result = V3.run(*command, cwd=copy, ranks=ranks, check=False, timeout=120)
    logged = re.findall(r"(?:\blr|loss\w*|score'?|batch_size): [^\s,]+", result.stdout)
    return None if result.returncode else sorted(logged)


def judge(project: Path, runs: bool, only: set[str]) -> dict[str, str]:
    verdicts, expected = {}, None
    for codemod in (one for one in editing_codemods(project) if not only or one in only):
        by_check, by_others = new_findings(project, codemod)
        verdict = "named" if by_check else "named by a codemod" if by_others else "no finding"
        if runs and verdict == "no finding":
            expected = expected or numbers(project)
            assert expected, f"the fully migrated {project.name} logs nothing"
            found = numbers(project, "--skip", codemod)
            verdict = "fails" if found is None else "works" if found == expected else "differs"
        verdicts[codemod] = verdict
        print(f"{project.name:14} {codemod:26} {verdict}", flush=True)
    return verdicts


def main(arguments: list[str]) -> None:
    runs, counts = "--run" in arguments, Counter[str]()
    names = [one for one in arguments if one in COMMANDS]
    only = set(arguments) - {"--run", *names}
    for name in names or COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            project = copy_sample(name, Path(folder))
            if runs and COMMANDS[name][0]:
                V2.run(*COMMANDS[name][0], cwd=project)
            counts.update(judge(project, runs, only).values())
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))


if __name__ == "__main__":
    main(sys.argv[1:])
