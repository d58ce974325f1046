"""A plan as JSON. Keys are only ever added within a format version."""

from dataclasses import asdict
from typing import Any

from migrate.plan import Plan, Safety
from migrate.report.outline import ordered_changes
from migrate.report.patch import diff_lines

FORMAT = 1


def plan_as_data(plan: Plan) -> dict[str, Any]:
    project = plan.project
    return {
        "format": FORMAT,
        "project": {
            "root": str(project.root),
            "scope": project.scope,
            "shape": project.shape.value,
            "version": str(project.origin),
            "reached": project.reached,
            "evidence": list(project.evidence),
        },
        "target": plan.target,
        "stack": plan.stack,
        "outcome": plan.outcome,
        "summary": {"files": len(plan.edits)} | {one.value: plan.count(one) for one in Safety},
        "config_changes": [asdict(change) for change in ordered_changes(plan)],
        "files": [
            {
                "path": edit.path,
                "action": edit.action,
                "codemods": list(edit.codemods),
                "diff": "".join(f"{line}\n" for line in diff_lines(edit)),
            }
            for edit in plan.edits
        ],
        "findings": [asdict(one) | {"safety": one.safety.value} for one in plan.findings],
        "not_entered": plan.not_entered,
        "next_steps": [asdict(advice) for advice in plan.advice],
    }
