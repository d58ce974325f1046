"""Runs in the user's interpreter: `python launcher.py FOLDER` answers FOLDER/order.json."""

from __future__ import annotations

import importlib
import json
import os
import sys
import traceback
import types
from pathlib import Path
from typing import Any

PACKAGE = "_migrate_script"
THIS_MACHINE = (None, "", "localhost", "127.0.0.1", "::1")


def refuse_other_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.getaddrinfo" and arguments[0] not in THIS_MACHINE:
        raise OSError(f"downloads are switched off, so {arguments[0]} was not contacted")


def answer(order: dict[str, Any]) -> Any:
    script = Path(order["script"])
    package = sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    package.__path__ = [str(script.parent)]
    sys.path[:] = order["paths"] + [path for path in sys.path if path != str(Path(__file__).parent)]
    if not order["online"]:
        # A proxy on this machine would fetch from any host.
        os.environ.update(no_proxy="*", NO_PROXY="*")
        sys.addaudithook(refuse_other_hosts)
    return importlib.import_module(f"{PACKAGE}.{script.stem}").main(order["request"])


def describe(error: BaseException) -> str:
    if type(error).__name__ == "Refusal":
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"{sys.executable} has no module named {error.name!r}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"


def main(folder: Path) -> None:
    try:
        reply = json.dumps({"answer": answer(json.loads((folder / "order.json").read_bytes()))})
    except (Exception, SystemExit) as error:
        reply = json.dumps({"error": describe(error)})
    (folder / "answer.tmp").write_text(reply)
    (folder / "answer.tmp").replace(folder / "answer.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
