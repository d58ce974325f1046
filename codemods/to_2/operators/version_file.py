"""The version.py that old setup scripts generated."""

import ast
import re
from functools import partial
from pathlib import PurePosixPath

from codemods.shared.pruning import prune
from codemods.to_2.operators.setup_extensions import setup_script
from migrate.api import Codemod, Context, Example, PythonFile, Shape

_INIT = "from .version import __version__, short_version\n"


class VersionFile(Codemod):
    """Make the package's version.py an ordinary file.

    It was written by setup.py and ignored by git, so a fresh checkout could not be imported until
    it had been compiled.
    """

    id = "version-file"
    version = "2.x"
    shapes = (Shape.FORK,)
    examples = (
        Example(
            path="setup.py",
            before="""
            MAJOR = 1
            MINOR = 0
            PATCH = ''
            SUFFIX = 'rc0'


            def write_version_py():
                write(MAJOR, MINOR, PATCH, SUFFIX)


            write_version_py()
            setup(name='mmdet')
            """,
            after="setup(name='mmdet')\n",
            given={"mmdet/__init__.py": _INIT, ".gitignore": "*.pyc\nmmdet/version.py\n"},
            then={
                "mmdet/version.py": "__version__ = '1.0rc0'\nshort_version = __version__\n",
                ".gitignore": "*.pyc\n",
            },
        ),
        Example(
            "__version__ = '2.6.0'\n", path="mmdet/version.py", given={"mmdet/__init__.py": _INIT}
        ),
    )

    def run(self, context: Context) -> None:
        package = context.project.package_path
        path, setup = f"{package}/version.py", setup_script(context)
        init = context.python(f"{package}/__init__.py")
        if not init or ".version import" not in init.text or not context.selected(path):
            return
        if not context.exists(path):
            lines = [f"__version__ = {_version(context, setup)!r}", "short_version = __version__"]
            if context.code_paths("version_info = {}"):
                lines.append(f"version_info = {context.project.origin.release}")
            context.write(path, init.style.adapt("\n".join([*lines, ""])))
        context.edit(setup, _stop_generating)
        for ignore in filter(context.selected, context.matching(".gitignore", "*/.gitignore")):
            if PurePosixPath(path).is_relative_to(folder := PurePosixPath(ignore).parent):
                name = re.escape(PurePosixPath(path).relative_to(folder).as_posix())
                drop = partial(re.sub, rf"(?m)^/?(?:{name}|version\.py)[ \t]*$\n?", "")
                if (text := context.read(ignore)) is not None:
                    context.write(ignore, drop(text))


def _version(context: Context, setup: str) -> str:
    parts = dict(re.findall(r"""(?m)^([A-Z]+) *= *['"]?(\w*)""", context.read(setup) or ""))
    if not {"MAJOR", "MINOR"} <= parts.keys():
        return str(context.project.origin)
    numbers = ".".join(filter(None, map(parts.get, ("MAJOR", "MINOR", "PATCH"))))
    return numbers + parts.get("SUFFIX", "")


def _stop_generating(file: PythonFile) -> None:
    statements = [file.statement(call) for call in file.calls_named("write_version_py")]
    calls = [statement for statement in statements if isinstance(statement, ast.Expr)]
    prune(file, calls, top_level=True)
