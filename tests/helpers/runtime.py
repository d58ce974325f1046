"""Running migrated projects on the real stacks that scripts/runtimes.sh creates."""

import os
import signal
import socket
import subprocess
from pathlib import Path

HOME = Path(os.environ.get("MMDET_RUNTIMES", "~/.cache/mmdet-runtimes")).expanduser()
OFFLINE = Path(__file__).parent / "offline"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Runtime:
    def __init__(self, name):
        self.prefix = HOME / name
        self.python = self.prefix / "bin" / "python"
        self.ready = (self.prefix / ".ready").exists()

    @property
    def site_packages(self):
        return max(self.prefix.glob("lib/python3.*/site-packages"), key=lambda p: len(str(p)))

    def run(self, *arguments, cwd, ranks=1, check=True, timeout=600, env=None):
        """Run Python with the project `cwd` importable. All output is in `.stdout`."""
        launcher = ["-m", "torch.distributed.launch", f"--nproc_per_node={ranks}"]
        launcher += ["--master_addr=127.0.0.1", f"--master_port={free_port()}"]
        command = [self.python, *(launcher if ranks > 1 else []), *arguments]
        return self.command(*command, cwd=cwd, check=check, timeout=timeout, env=env)

    def command(self, *command, cwd, check=True, timeout=600, env=None):
        """Run any program, such as a launch script, with this runtime first on the PATH."""
        environment = os.environ | {
            "PATH": f"{self.prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{OFFLINE}{os.pathsep}{cwd}",
            "CUDA_VISIBLE_DEVICES": "",
            "GLOO_SOCKET_IFNAME": "lo",
            "OMP_NUM_THREADS": "1",
        }
        with subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, _ = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # a hung rank must not outlive the test
                output = process.communicate()[0] + f"\nkilled after {timeout} seconds"
        assert process.returncode == 0 or not check, output[-6000:]
        return subprocess.CompletedProcess(command, process.returncode, output)
