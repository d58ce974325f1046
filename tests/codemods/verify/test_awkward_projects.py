"""What verify's own conditions break is not blamed on the migration, and hides no fault."""

import shutil

import pytest

from codemods.verify.measure import Bench, Job
from codemods.verify.second_look import settle_ties
from codemods.verify.tree import Tree
from migrate.interpreter import Interpreter
from migrate.verify.checks import Check, Request, Status, not_checked
from tests.helpers.projects import FIXTURES
from tests.helpers.verifying import alarms, side, verdicts

pytestmark = [pytest.mark.runtime, pytest.mark.xdist_group("awkward-projects")]

FILE = dict(start_from="absent.pth")
# The backbone's options on both stacks, and what the new one has instead.
CASES = {
    "plain": (dict(FILE, habits=["keeps a feature"]), {}),
    "cramped": (dict(FILE, habits=["checks file", "top-k", "rejects wild values"]), {}),
    "delicate": (dict(FILE, habits=["needs its own start"]), {}),
    "bulky": (dict(habits=["huge for two"]), {}),
    "faulty": (FILE, dict(start_from=None, teacher_kernel=3, habits=["hangs"])),
    "old_broken": (dict(depth=19), dict(depth=18)),
    "both_broken": (dict(habits=["never worked"]), {}),
    "huge": (dict(depth=19), dict(depth=18, habits=["huge"])),
}
NEW_ONLY = {"plain": ("ranks", "resuming", "devices"), "faulty": ("ranks",)}


def project(folder, age):
    root = shutil.copytree(FIXTURES / "verify" / age, folder / age)
    shutil.copy(FIXTURES / "verify/awkward.py", root / "gears")
    text = (root / "configs/gears.py").read_text().replace("'gears'", "'gears.awkward'")
    for name, (both, new) in CASES.items():
        options = dict(type="AwkwardNet", habits=[], init_cfg=None) | both
        options |= new if age == "new" else {}
        # Large enough to be made smaller.
        own = text.replace("(160, ", "(720, 3") if name == "cramped" else text
        (root / f"configs/{name}.py").write_text(f"{own}model = dict(backbone={options})\n")
    return root


@pytest.fixture(scope="module")
def measured(v2, v3, tmp_path_factory):
    scratch, folder = map(tmp_path_factory.mktemp, ("scratch", "projects"))
    before, after = project(folder, "old"), project(folder, "new")
    bench = Bench(after, scratch, Request(after, Interpreter(v3.python), memory=2))
    paths = {name: f"configs/{name}.py" for name in CASES}
    old = bench.measure(side(v2, before, scratch, True), list(map(Job, paths.values())))
    jobs = [Job(path, old.configs[path], NEW_ONLY.get(name, ())) for name, path in paths.items()]
    new = bench.measure(side(v3, after, scratch, False), jobs)
    return bench, Tree(after), old, new


@pytest.fixture(scope="module")
def outcomes(measured):
    _, tree, old, new = measured
    return {name: verdicts(tree, f"configs/{name}.py", old, new) for name in CASES}


@pytest.mark.parametrize(("name", "status"), [("plain", "same"), ("faulty", "not checked")])
def test_other_weights_settle_a_tie_and_excuse_no_fault(measured, name, status):
    bench, tree, old, new = measured
    config = f"configs/{name}.py"
    doubt = Check(config, "losses", not_checked("one batch differs, which equal scores can cause"))
    [settled] = settle_ties(bench, tree, old, new.side, config, [doubt])
    assert settled.verdict.status.value == status


def test_sync_batch_norm_a_hidden_teacher_and_an_own_loader_are_compared(outcomes):
    found = outcomes["plain"]
    assert not alarms(found)
    assert {found[name].status for name in ("losses", "detections", "pretrained weights")} == {
        Status.SAME
    }
    assert {found[name].status for name in ("two processes", "resuming", "devices")} == {Status.OK}


def test_images_grow_weights_calm_and_an_absent_file_is_left_out(outcomes):
    found = outcomes["cramped"]
    assert not alarms(found)
    assert {found[name].status for name in ("losses", "detections")} == {Status.SAME}
    assert "absent.pth is absent" in found["pretrained weights"].detail


def test_another_teacher_and_a_lost_load_are_still_found(outcomes):
    found = outcomes["faulty"]
    assert set(alarms(found)) == {"parameters", "pretrained weights", "two processes"}
    assert "backbone.teachers.0.weight" in found["parameters"].detail


def test_a_hang_is_reported_with_the_stack_of_each_rank(outcomes):
    verdict = outcomes["faulty"]["two processes"]
    lines = (FIXTURES / "verify/awkward.py").read_text().splitlines()
    leads = {lead.what: lead.place for lead in verdict.leads}
    assert "the ranks hang" in verdict.detail
    for rank, call in enumerate(("all_reduce", "recv")):
        assert f"rank {rank} stopped in {call}" in leads
        path, line = leads[f"rank {rank}, in forward"].split(":")
        assert (path, call in lines[int(line) - 1]) == ("gears/awkward.py", True)


def test_an_old_project_that_does_not_start_is_one_line(outcomes):
    found = outcomes["old_broken"]
    told = [name for name, verdict in found.items() if verdict.status is Status.NOT_CHECKED]
    assert [name for name in told if name not in ("two processes", "resuming", "devices")] == [
        "old project"
    ]
    assert "invalid depth 19" in found["old project"].detail
    assert {found[name].status for name in ("losses", "detections")} == {Status.OK}


def test_a_constructor_that_never_worked_is_not_the_migrations_fault(outcomes):
    verdict = outcomes["both_broken"]["builds"]
    assert verdict.status is Status.NOT_CHECKED
    assert verdict.detail == "fails on both stacks alike: NameError: a slip of its author"


def test_a_step_that_does_not_fit_is_said_not_to(outcomes):
    found = outcomes["huge"]
    assert not alarms(found)
    assert "does not fit in 2 GB" in found["losses"].detail


def test_a_step_that_fits_only_with_one_image_is_compared_so(outcomes):
    found = outcomes["bulky"]
    assert (alarms(found), found["losses"].status) == ({}, Status.SAME)


def test_a_model_that_bears_no_random_weights_is_compared_with_its_initial_ones(outcomes):
    found = outcomes["delicate"]
    assert (alarms(found), found["losses"].status) == ({}, Status.SAME)
