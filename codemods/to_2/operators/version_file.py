"""The version.py that old setup scripts generated."""

import ast
import re
from functools import partial
from pathlib import PurePosixPath

from codemods.shared.pruning import prune
from codemods.shared.tracing import called_function
from codemods.to_2.operators.kernel_imports import setup_script
from migrate.api import Codemod, Context, Example, PythonFile, Shape

_USUAL_NAMES = {"__version__", "short_version", "version_info"}
_INIT = "from .version import __version__, short_version\n"


class VersionFile(Codemod):
    """Make the package's version.py an ordinary file.

    It was written by setup.py and ignored by git, so a fresh checkout could not be imported until
    it had been compiled. A setup.py that writes more than the version there goes on doing so.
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
                with open('mmdet/version.py', 'w') as file:
                    file.write(f"__version__ = '{MAJOR}.{MINOR}{PATCH}{SUFFIX}'")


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
        if not init or not context.selected(path):
            return
        if not any(name.startswith(f"{init.name}.version.") for _, name in init.imported()):
            return
        if not context.exists(path):
            lines = [f"__version__ = {_version(context, setup)!r}", "short_version = __version__"]
            if "version_info" in _names_written(context.python(setup)):
                lines.append(f"version_info = {context.project.origin.release}")
            context.write(path, init.style.adapt("\n".join([*lines, ""])))
        context.edit(setup, partial(_stop_generating, context))
        for ignore in filter(context.selected, context.matching(".gitignore", "*/.gitignore")):
            if PurePosixPath(path).is_relative_to(folder := PurePosixPath(ignore).parent):
                name = re.escape(PurePosixPath(path).relative_to(folder).as_posix())
                drop = partial(re.sub, rf"(?m)^/?(?:{name}|version\.py)[ \t]*$\n?", "")
                if (text := context.read(ignore)) is not None:
                    context.write(ignore, drop(text))


def _version(context: Context, setup: str) -> str:
    file, parts = context.python(setup), {}
    for statement in file.tree.body if file else ():
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(value)):
                parts[name] = str(value)
    if not {"MAJOR", "MINOR"} <= parts.keys():
        return str(context.project.origin)
    numbers = ".".join(filter(None, map(parts.get, ("MAJOR", "MINOR", "PATCH"))))
    return numbers + parts.get("SUFFIX", "")


def _names_written(file: PythonFile | None, within: ast.AST | None = None) -> set[str]:
    """The variables that are assigned by the code in a file's strings."""
    texts = file.nodes(ast.Constant, within) if file else []
    code = (str(one.value) for one in texts if file and not isinstance(file.parent(one), ast.Expr))
    return set(re.findall(r"(?m)(?:^|= )(\w+) (?== )", "\n".join(code)))


def _stop_generating(context: Context, file: PythonFile) -> None:
    for statement in file.nodes(ast.Expr):
        call = statement.value
        if isinstance(call, ast.Call) and (callee := called_function(context, file, call)):
            names = _names_written(*callee)
            if "__version__" in names and names <= _USUAL_NAMES and _writes_one_file(*callee):
                prune(file, [statement], top_level=True)


def _writes_one_file(file: PythonFile, function: ast.FunctionDef) -> bool:
    return len(file.calls_named("write", "write_text", within=function)) == 1
