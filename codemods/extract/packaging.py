"""What makes the extracted code a package that can be installed beside others."""

import ast
import keyword
import re
import sys
from collections.abc import Container, Iterable, Mapping
from importlib.util import decode_source
from pathlib import Path

import tomlkit

from codemods.extract.scratch import Files, encoded
from codemods.mmdet.stacks import stack_for
from codemods.shared.declared_packages import DISTRIBUTIONS, PART_OF_THE_STACK
from migrate.api import Context, PythonFile

_CREDITS = re.compile(r"(LICEN[CS]E|NOTICE|COPYING|CITATION|AUTHORS)\w*(\.\w+)?", re.I)
_README = """# {name}

The own work of {fork}, as a plugin for mmdet 3.3. {fork} is a fork of
[MMDetection](https://github.com/open-mmlab/mmdetection) {version}; the credit is its
authors' and OpenMMLab's. mmdet-migrate extracted this code, and changed it for the new libraries.
{terms}
```bash
pip install -e .
python path/to/mmdetection/tools/train.py {config}
```

Checkpoints of the fork load as they are.
"""


def package_name(out: Path) -> str:
    name = re.sub(r"\W+", "_", out.name.lower(), flags=re.ASCII).strip("_")
    taken = {*sys.stdlib_module_names, *PART_OF_THE_STACK, "configs", "mmdet2", "mmdet_compat"}
    if not name.isidentifier() or keyword.iskeyword(name) or name in taken:
        return f"plugin_{name}".rstrip("_")
    return name


def moved(files: Files, packages: Mapping[str, str], configs: Container[str] = ()) -> Files:
    """The files with top-level packages under other names, in paths, imports and configs."""

    def new_name(name: str, joint: str = ".") -> str:
        first, dot, rest = name.partition(joint)
        return packages[first].replace(".", joint) + dot + rest if first in packages else name

    result = {}
    for path, content in files.items():
        if path.endswith(".py") and any(name.encode() in content for name in packages):
            file = PythonFile(
                path, decode_source(content), path.removesuffix(".py").replace("/", ".")
            )
            for statement in file.nodes(ast.ImportFrom):
                if (
                    not statement.level
                    and (new := new_name(statement.module or "")) != statement.module
                ):
                    names = [" as ".join(filter(None, (a.name, a.asname))) for a in statement.names]
                    file.replace(statement, _from_import(file, statement, new, names))
                    _join_to_its_package(file, statement, new.partition(".")[0])
            for alias in (one for plain in file.nodes(ast.Import) for one in plain.names):
                if (new := new_name(alias.name)) != alias.name:
                    top = alias.name.partition(".")[0]
                    rebinding = f", {packages[top]} as {top}" if "." in alias.name else f" as {top}"
                    file.replace(
                        alias, new + (f" as {alias.asname}" if alias.asname else rebinding)
                    )
            for text in file.nodes(ast.Constant) if path in configs else ():
                if isinstance(text.value, str) and (new := new_name(text.value)) != text.value:
                    file.replace(text, file.style.adapt(repr(new)))
            content = encoded(file.take_text()[0])
        result[new_name(path, "/")] = content
    return result


def _join_to_its_package(file: PythonFile, statement: ast.stmt, package: str) -> None:
    block = file.block(statement)
    match block[: block.index(statement)]:
        case [*_, ast.ImportFrom(str(module), level=0) as above] if (
            module.partition(".")[0] == package
        ):
            start, end = (
                file.line_start((above.end_lineno or 0) + 1),
                file.line_start(statement.lineno),
            )
            if not file.text[start:end].strip():
                file.splice(start, end, "")


def _from_import(file: PythonFile, statement: ast.stmt, module: str, names: list[str]) -> str:
    indent, head = file.indent(statement), f"from {module} import "
    if len(indent + head + ", ".join(names)) <= file.style.width or names == ["*"]:
        return head + ", ".join(names)
    return file.style.bracketed(head, names, indent, 0)


def surroundings(scan: Context, name: str, config: str, code: Iterable[PythonFile]) -> Files:
    """The licences, a README and pyproject.toml."""
    root = scan.project.root
    folders = (root, (root / (scan.project.package_path or "")).parent)
    credit = {
        path.name: path.read_bytes()
        for folder in folders
        for path in sorted(folder.iterdir())
        if _CREDITS.fullmatch(path.name) and path.is_file()
    }
    terms = f"The terms and credits are in {', '.join(credit)}.\n" if credit else ""
    readme = _README.format(
        name=name, fork=root.name, version=scan.project.origin, terms=terms, config=config
    )
    pins = (stack_for(3, scan.stack).pin(one) for one in ("mmdet", "mmcv", "mmengine"))
    project = {
        "name": name.replace("_", "-"),
        "version": "0.1.0",
        "readme": "README.md",
        "dependencies": [*(pin.name + pin.allowed for pin in pins if pin), *_imported(code, name)],
    }
    settings = {
        "build-system": {"requires": ["setuptools>=64"], "build-backend": "setuptools.build_meta"},
        "project": project,
        "tool": {"setuptools": {"packages": {"find": {"include": [name, f"{name}.*"]}}}},
    }
    return credit | {
        "README.md": readme.encode(),
        "pyproject.toml": tomlkit.dumps(settings).encode(),
    }


def _imported(code: Iterable[PythonFile], package: str) -> list[str]:
    known = {*sys.stdlib_module_names, *PART_OF_THE_STACK, package, ""}
    tops = {
        name.partition(".")[0]
        for file in code
        for alias, name in file.imported()
        if file.parent(file.statement(alias)) is file.tree
        and not getattr(file.parent(alias), "level", 0)
    }
    return sorted(DISTRIBUTIONS.get(top, top) for top in tops - known)
