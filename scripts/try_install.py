"""Run the install commands that a report prints, in a new environment, and use the result.

    python scripts/try_install.py SAMPLE PYTHON [OPTION OF UPGRADE...]

PYTHON is an interpreter of the version that the report asks for. For `--stack onedl` it is the
version itself, and micromamba takes conda's place. MMCV_WHEELS replaces OpenMMLab's address.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = Path(__file__).parents[1] / "samples"
TRIAL = """
import importlib.metadata, mmcv, numpy, torch
torch.from_numpy(numpy.ones(1))
for one in sorted(importlib.metadata.distributions(), key=lambda one: one.name):
    if any(word in one.name for word in ("mmcv", "mmengine", "mmdet", "torch", "numpy")):
        print(one.name, one.version, flush=True)
import mmcv.ops, mmdet.apis, mmdet.models
print("kept", mmcv.ops.nms(torch.ones(1, 4), torch.ones(1), 0.5)[1])
"""


def main(sample: str, python: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project, env = (
            shutil.copytree(SAMPLES / sample, Path(scratch, sample)),
            Path(scratch, "env"),
        )
        upgrade = [sys.executable, "-m", "migrate", "upgrade", project, "--yes", "--format", "json"]
        report = json.loads(subprocess.run([*upgrade, *options], stdout=subprocess.PIPE).stdout)
        commands = [shlex.split(one) for one in report["next_steps"][-1]["commands"]]
        if commands[0][0] == "conda":
            create = ["micromamba", "create", "--prefix", str(env), f"python={python}", "pip"]
            commands[0][:2] = create
        else:
            commands.insert(0, [python, "-m", "venv", str(env)])
        variables = os.environ | {"PATH": f"{env / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        for command in commands:
            if "-f" in command and "MMCV_WHEELS" in os.environ:
                command[command.index("-f") + 1] = os.environ["MMCV_WHEELS"]
            print("$", shlex.join(command), flush=True)
            subprocess.run(command, cwd=project, env=variables, check=True)
        subprocess.run([env / "bin/python", "-c", TRIAL], cwd=scratch, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
