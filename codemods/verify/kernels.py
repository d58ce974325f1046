"""The project's own compiled operators: each is built, or compared with what replaced it."""

import ast
import posixpath
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from codemods.to_2.operators.extensions import Extension, extensions, is_generated, source_text
from codemods.to_2.operators.kernel_imports import needed_kernels
from codemods.to_2.operators.porting import ported
from codemods.to_2.operators.recognition import closest_operator, stock_departures
from codemods.to_2.operators.stock_operators import STOCK_MODULES
from codemods.to_2.operators.well_known import OPERATORS, Operator
from codemods.verify.measure import Bench, Side
from codemods.verify.stack import PROBES
from codemods.verify.tree import Tree
from migrate.api import Context
from migrate.interpreter import CallFailed
from migrate.report.outline import plural
from migrate.verify.checks import Check, Lead, Status, Verdict, different, failed, not_checked
from migrate.verify.copies import copy_project
from migrate.verify.history import Past

TOLERANCE = 1e-4
_SOURCES = (".cpp", ".cu", ".pyx")
Progress = Callable[[str], None]


def build_kernels(bench: Bench, side: Side, progress: Progress = lambda _: None) -> list[Check]:
    """Build, in the side's copy, each kernel that its code imports, so that the probes find it."""
    context = _context(side.tree)
    built = {one.name: one for one in extensions(context)}
    checks = []
    for module, (user, _) in needed_kernels(context).items() if built else ():
        package, _, name = module.rpartition(".")
        extension = built.get(name)
        if extension and not (side.is_old and _is_stock(context, extension)):
            progress(f"Compiling {name}")
            has_cuda = any(path.endswith(".cu") for path in extension.files)
            request = {"name": name, "script": extension.script, "has_cuda": has_cuda}
            request |= {"cuda": not side.is_old, "place": _place(side.tree, package, user)}
            answer = _ask(bench, side, "building.py", request, len(extension.files))
            checks.append(Check(None, f"kernel {name}", _compiled(side.tree, answer, has_cuda)))
    return checks


def check_replacements(
    bench: Bench, side: Side, past: Past | None, progress: Progress
) -> list[Check]:
    context = _context(side.tree)
    used = [one for one in OPERATORS if one.place(context)]
    if not past:
        why = "replaced; without --old-python there is no kernel to compare it with"
        by_module = {one.module: one for one in used}
        return [
            Check(None, f"operator {name}", _beside_twin(bench, side, one) or not_checked(why))
            for name, one in by_module.items()
        ]
    if not used and not any(path.endswith(_SOURCES) for path in past.changes):
        return []
    copy = copy_project(bench.project, bench.scratch / "kernels", past.changes)
    then = _context(Tree(copy, side.tree))
    still_built = {one.name for one in extensions(context)}
    checks, stock = [], []
    for extension in extensions(then):
        if _is_stock(then, extension):
            stock += [extension.name] if extension.name not in still_built else []
            continue
        match = closest_operator(then, extension)
        if match and not match.departures and (operator := match.operator) in used:
            progress(f"Comparing {extension.name} with its replacement")
            verdict = _beside_twin(bench, side, operator)
            verdict = verdict or _beside_kernel(bench, side, operator, then, extension)
            checks.append(Check(None, f"operator {extension.name}", verdict))
    if stock:
        why = f"replaced, and not compared; their sources were mmdet's own: {', '.join(stock)}"
        checks.append(Check(None, "mmdet's operators", not_checked(why)))
    return checks


def _is_stock(context: Context, extension: Extension) -> bool:
    """These are never built: an old fork that needs them has its `--to 2` form."""
    is_named = extension.name in STOCK_MODULES and bool(extension.files)
    return is_named and not stock_departures(context, extension.files)


def _context(tree: Tree) -> Context:
    return Context(tree.project, tree.workspace, 2, "official")


def _place(tree: Tree, package: str, user: str) -> str:
    """The folder in which an import from `package` finds a module."""
    ending = f"/{package.replace('.', '/')}"
    paths = (user, *tree.workspace.matching("*.py")) if package else ()
    folders = (f"/{parent}" for path in paths for parent in Path(path).parents)
    return str(tree.root) + next((one for one in folders if one.endswith(ending)), "")


def _import_name(tree: Tree, path: str) -> str:
    file = tree.root / path
    folder = max(filter(file.is_relative_to, tree.import_paths), key=lambda one: len(one.parts))
    return ".".join(file.relative_to(folder).with_suffix("").parts)


def _ask(bench: Bench, side: Side, probe: str, request: dict[str, Any], files: int) -> Any:
    try:
        return side.stack.interpreter.call(
            PROBES / probe,
            {"project": str(bench.project), **request},
            limit=bench.request.limit * (files + 1),
            cwd=side.tree.root,
            import_paths=side.tree.import_paths,
        )
    except CallFailed as error:
        return {"error": str(error)}


def _compiled(tree: Tree, answer: dict[str, Any], has_cuda: bool) -> Verdict:
    if "skipped" in answer:
        return not_checked(f"not compiled: {answer['skipped']}")
    if "error" in answer:
        file = Path(posixpath.normpath(answer.get("file") or "."))
        file = file.relative_to(tree.root) if file.is_relative_to(tree.root) else file
        lead = Lead("the first error", f"{file}:{answer['line']}") if answer.get("file") else None
        return failed(f"not compiled: {answer['error']}", lead)
    if "already" in answer:
        detail = "compiled before, and it loads"
    else:
        detail = f"compiled from {plural(answer['sources'], 'file')}, and it loads"
    if answer.get("cuda", has_cuda):
        detail += "; its CUDA code was not run"
    elif has_cuda:
        detail += (
            f"; its CUDA code was left out: {answer['left_out'] or 'its setup script does so'}"
        )
    return Verdict(Status.OK, detail)


def _beside_twin(bench: Bench, side: Side, operator: Operator) -> Verdict | None:
    context = _context(side.tree)
    for file in context.python_files(operator.twin) if operator.twin else ():
        functions = [one.name for one in file.tree.body if isinstance(one, ast.FunctionDef)]
        if operator.twin in functions:
            twin = f"{_import_name(side.tree, file.path)}.{operator.twin}"
            answer = _compare(bench, side, operator, twin=twin)
            return _compared(answer, f"the project's {operator.twin}, forward and backward")
    return None


def _beside_kernel(
    bench: Bench, side: Side, operator: Operator, then: Context, extension: Extension
) -> Verdict:
    if not operator.runs_on_cpu:
        return not_checked("replaced, and not compared: its kernel needs a GPU")
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    written = [path for path in extension.files if not is_generated(then, path)]
    for path in written:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(ported(source_text(then, path)), encoding="utf-8")
    unit = folder / "all_of_the_kernel.cpp"
    unit.write_text("\n".join([*_one_unit(then, written, operator), ""]), encoding="utf-8")
    answer = _compare(bench, side, operator, unit=str(unit))
    return _compared(answer, f"its CPU kernel's {', '.join(answer.get('functions', ['results']))}")


def _one_unit(then: Context, paths: list[str], operator: Operator) -> Iterator[str]:
    """Most of the time goes into torch's headers, so they are compiled once."""
    is_bound = any("PYBIND11_MODULE" in source_text(then, path) for path in paths)
    if not is_bound:  # it was bound by SWIG
        yield "#include <pybind11/stl.h>"
    yield from (f'#include "{path}"' for path in paths if path.endswith(".cpp"))
    if not is_bound:
        bindings = " ".join(f'm.def("{name}", &{name});' for name in operator.functions)
        yield f"PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ {bindings} }}"


def _compare(bench: Bench, side: Side, operator: Operator, twin: str = "", unit: str = "") -> Any:
    module = _import_name(side.tree, operator.place(_context(side.tree)) or "")
    request = {"operator": operator.id, "module": module, "twin": twin, "unit": unit}
    request["object"] = operator.replacement.partition(".")[2]
    return _ask(bench, side, "replacements.py", request, 1)


def _compared(answer: dict[str, Any], oracle: str) -> Verdict:
    if "gap" not in answer:
        why = answer.get("skipped") or answer["error"]
        return not_checked(f"replaced, and not compared with {oracle}: {why}")
    if answer["gap"] > TOLERANCE:
        detail = f"replaced, and compared with {oracle}"
        return different(detail, f"within {TOLERANCE:g}", f"off by {answer['gap']:.2g}")
    time = f"; it takes {answer['time']:.2g} times as long" if "time" in answer else ""
    return Verdict(Status.SAME, f"replaced, and compared with {oracle}{time}")
