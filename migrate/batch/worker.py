"""One project of a batch. Runs as a process of its own, and takes its job from standard input."""

import json
import os
import pickle
import signal
import sys
import threading
from dataclasses import replace

from migrate.batch.clones import clone
from migrate.batch.records import (
    Job,
    Record,
    Result,
    load_record,
    read_json,
    save_record,
    write_json,
)
from migrate.errors import MigrateError
from migrate.plan import Plan, Safety
from migrate.planner import make_plan
from migrate.report.commits import plan_as_commits
from migrate.report.data import plan_as_data
from migrate.report.html import write_review_page
from migrate.report.patch import render_patch
from migrate.scan.root import locate
from migrate.store.apply import apply_plan
from migrate.store.branch import Branch, Commit
from migrate.store.git import git
from migrate.store.undo import current_hash, recover, refuse_if_interrupted
from migrate.workspace import digest


def migrate_project(job: Job, record: Record) -> None:
    if job.source.is_url:
        clone(job.source.location, job.path)
    root, _ = locate(job.path)
    if job.out.is_relative_to(root):
        raise MigrateError("--out lies inside this project; choose a folder outside it")
    if job.apply:
        recover(root)
    refuse_if_interrupted(root)
    # Killed after the last write: planning again would find nothing, and lose the report.
    written = record.written.items()
    if not written or any(current_hash(root / path) != hashed for path, hashed in written):
        plan = make_plan(job.path, job.options)
        record.result, record.written = _report(job, plan), {}
        if not job.apply or not plan.edits:
            return
        if job.branch:
            _prepare_branch(job, Branch(root, job.branch), plan)
        record.result.status = "writing"
        record.written = {e.path: None if e.new is None else digest(e.new) for e in plan.edits}
        save_record(job, record)
        apply_plan(plan)
    if job.branch:
        record.result.ignored = _finish_branch(job, Branch(root, job.branch), [*record.written])
    record.result.status, record.result.branch = "applied", job.branch


def _prepare_branch(job: Job, branch: Branch, plan: Plan) -> None:
    if git(branch.root, "status", "--porcelain"):
        raise MigrateError("its working tree has uncommitted changes; commit or stash them first")
    branch.check([edit.path for edit in plan.edits])
    if job.commit:
        # Kept, because a run that resumes after the write has no plan.
        write_json(
            job.folder / "commits.json", {"tip": branch.write_commits(plan_as_commits(plan))}
        )


def _finish_branch(job: Job, branch: Branch, paths: list[str]) -> list[str]:
    """Returns the files that were left out because git ignores them. Can be repeated."""
    existing = {path: one for path in paths if (one := branch.root / path).exists()}
    tip = read_json(job.folder / "commits.json").get("tip") if job.commit else None
    if not tip:
        files = {path: existing[path].read_bytes() if path in existing else None for path in paths}
        message = "Migrate to current mmdetection APIs\n\nMade with `migrate upgrade`.\n"
        tip = branch.write_commits([Commit(message, files)])
    branch.switch(str(tip), paths)
    return branch.ignored([*existing])


def _report(job: Job, plan: Plan) -> Result:
    job.folder.mkdir(parents=True, exist_ok=True)
    page, patch = job.folder / "report.html", job.folder / "changes.patch"
    shown = replace(plan, flags=None) if job.apply else plan
    write_review_page(shown, page, index="../../index.html")
    patch.write_bytes(render_patch(plan))
    (job.folder / "report.json").write_text(json.dumps(plan_as_data(plan), indent=2) + "\n")
    return Result(
        name=job.source.name,
        source=job.source.shown,
        status="pending" if plan.edits else "unchanged",
        exit_status=plan.exit_status(applied=job.apply),
        error="a codemod failed on some files; the report names them" if plan.failed else None,
        path=str(job.path),
        version=str(plan.project.origin),
        shape=plan.project.shape.value,
        changes=len(plan.edits),
        manual=plan.count(Safety.MANUAL),
        review=plan.count(Safety.REVIEW),
        report=page.relative_to(job.out).as_posix(),
        patch=patch.relative_to(job.out).as_posix(),
    )


def _stop_with_the_batch() -> None:
    """Its end of the pipe closes however it dies. An interrupted write rolls itself back."""
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGINT)


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_with_the_batch, daemon=True).start()
    record = load_record(job)
    try:
        migrate_project(job, record)
    except (MigrateError, OSError) as error:
        record.result.fail(str(error))
    except KeyboardInterrupt:
        return
    save_record(job, record)


if __name__ == "__main__":
    main()
