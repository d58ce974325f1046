"""What a plan says when one codemod is switched off."""

from functools import cache

from codemods.catalog import CODEMODS, LEFTOVERS
from migrate.api import Safety
from migrate.planner import Options, make_plan
from tests.helpers.runtime import Runtime

CHECKS = {one.id for one in LEFTOVERS.codemods}


@cache
def plan(project, *skipped):
    v2 = Runtime("v2")
    upstream = v2.site_packages if v2.ready else None
    return make_plan(project, Options(skip=skipped, upstream=upstream))


def editing_codemods(project):
    authors = {codemod for edit in plan(project).edits for codemod in edit.codemods}
    return [one.id for one in CODEMODS if one.id in authors]


def new_findings(project, skipped):
    """Those that the full run does not give: the leftover check's, and the other codemods'."""
    usual = {(one.path, one.message) for one in plan(project).findings}
    found = [one for one in plan(project, skipped).findings if one.safety is not Safety.SAFE]
    new = [one for one in found if (one.path, one.message) not in usual]
    by_check = [one for one in new if one.codemod in CHECKS]
    return by_check, [one for one in new if one not in by_check]
