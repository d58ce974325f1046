"""Running git."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from migrate.errors import MigrateError


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def git(
    folder: Path, *arguments: str, given: bytes = b"", may_say_no: bool = False, **env: str
) -> str:
    """Hooks stay off: they are the project's code, and could change what was reviewed."""
    settings = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "i18n.commitEncoding=UTF-8")
    try:
        result = subprocess.run(
            ["git", *(word for one in settings for word in ("-c", one)), *arguments],
            cwd=folder,
            input=given,
            capture_output=True,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"} | env,
        )
    except OSError as error:
        raise MigrateError(f"cannot run git: {error.strerror}") from None
    if result.returncode not in (0, int(may_say_no)):
        lines = result.stderr.decode(errors="replace").strip().splitlines()
        cause = next((line for line in lines if line.startswith("fatal:")), " ".join(lines))
        raise MigrateError(f"git {arguments[0]} failed: {without_credentials(cause)}")
    return os.fsdecode(result.stdout).rstrip("\n")


def git_paths(
    folder: Path, command: str, *arguments: str, paths: Iterable[str] = (), **env: str
) -> set[str]:
    """For commands that read or list paths, which may hold any character."""
    given = b"".join(os.fsencode(path) + b"\0" for path in paths)
    says_no = command == "check-ignore"
    listed = git(folder, command, "-z", *arguments, given=given, may_say_no=says_no, **env)
    return set(filter(None, listed.split("\0")))
