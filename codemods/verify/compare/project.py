"""Whether the project's modules import and its configs load."""

import re
from collections.abc import Mapping

from codemods.mmdet.imports import CARRIED
from codemods.verify.compare.pair import failure, some
from codemods.verify.measure import Measured, Result
from codemods.verify.tree import Tree
from migrate.report.outline import plural
from migrate.verify.checks import Check, Lead, Status, Verdict, failed, not_checked

_STACK = ("mmcv", "mmdet", "mmengine", "mmrotate", "torch")
MOST_LEADS = 5


def check_project(
    tree: Tree, configs: list[str], old: Measured | None, new: Measured
) -> list[Check]:
    stack = new.project.get("stack") or {}
    if "error" in stack:
        return [Check(None, "modules import", failure(stack))]
    checks = []
    subjects = {"module": tree.library, "config": {path: path for path in configs}}
    for (noun, files), name in zip(
        subjects.items(), ("modules import", "configs load"), strict=True
    ):
        if result := new.project.get(f"{noun}s"):
            before = old.project.value(f"{noun}s") if old else None
            checks += [Check(None, name, one) for one in _judge(tree, noun, files, result, before)]
    return checks


def _has_rival(module: str, failure: Result, tree: Tree) -> bool:
    """Plugins that lie side by side are often alternatives, of which a config imports one."""
    first = re.search(r"already registered in .* at ([\w.]+)", failure["error"])
    package = first[1].partition(".")[0] if first and first[1] in tree.library else None
    return package not in (None, module.partition(".")[0], tree.project.package, CARRIED)


def _judge(
    tree: Tree, noun: str, files: Mapping[str, str], result: Result, before: Result | None
) -> list[Verdict]:
    if "error" in result:
        return [failure(result)]
    failures = result["value"]
    already = [name for name in failures if name in (before or ())]
    lacking = {
        name: lacks
        for name, one in failures.items()
        if (lacks := (one["lacks"] or "").partition(".")[0])
        and name not in already
        and lacks not in (*_STACK, *tree.library)
    }
    rivals = [n for n in failures if n not in already and _has_rival(n, failures[n], tree)]
    broken = [name for name in failures if name not in (*already, *lacking, *rivals)]
    verdicts = []
    if broken:
        leads = (Lead(failures[n]["error"], failures[n]["place"] or files[n]) for n in broken)
        detail = f"{len(broken)} of {plural(len(files), noun)}: {some(broken)}"
        verdicts.append(failed(detail, *list(dict.fromkeys(leads))[:MOST_LEADS]))
    elif len(failures) < len(files):
        verdicts.append(Verdict(Status.OK, plural(len(files) - len(failures), noun)))
    if already:
        verdicts.append(not_checked(f"broken in the old project too: {some(already)}"))
    if rivals:
        why = "another of the project's packages registers the same name, and was imported first"
        verdicts.append(not_checked(f"{some(rivals)}: {why}"))
    if lacking:
        packages = ", ".join(sorted(set(lacking.values())))
        verdicts.append(not_checked(f"{some(lacking)}: {packages} is not installed"))
    return verdicts
