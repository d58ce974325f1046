"""Runs with --only or --skip, and the runs that continue them."""

import random
import shutil
from functools import cache

import pytest

from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade


@pytest.fixture(scope="module")
def full_run(tmp_path_factory):
    @cache
    def result(name, *options):
        project = copy_sample(name, tmp_path_factory.mktemp("full"))
        editing = {one for file in upgrade(project, *options)["files"] for one in file["codemods"]}
        return read_tree(project), sorted(editing - {"engine"})

    return result


@pytest.mark.parametrize("seed", range(2))
def test_any_partial_runs_followed_by_a_full_one_equal_the_full_one(
    tmp_path, full_run, sample, seed
):
    name, options = sample
    expected, ids = full_run(name, *options)
    chance, project = random.Random(f"{name}{seed}"), copy_sample(name, tmp_path)
    for _ in range(seed + 1):
        flag, named = chance.choice(["--only", "--skip"]), chance.sample(ids, chance.randint(1, 3))
        upgrade(project, *options, *(word for one in named for word in (flag, one)))
    upgrade(project, *options)
    assert read_tree(project) == expected


def test_a_codemod_that_ran_out_of_order_is_redone_in_order(tmp_path, full_run):
    project = copy_sample("glimpse", tmp_path)
    upgrade(project, "--only", "mmcv-names")
    assert upgrade(project, "--only", "mmcv-names")["files"] == []
    upgrade(project)
    assert read_tree(project) == full_run("glimpse")[0]


def test_each_run_is_undone_on_its_own(tmp_path):
    project = copy_sample("plain-configs", tmp_path)
    upgrade(project, "--only", "dataloaders")
    between = read_tree(project)
    upgrade(project)
    migrate("undo", project)
    assert read_tree(project) == between


def test_the_stack_and_release_of_the_partial_run_are_kept(tmp_path):
    project = copy_sample("plain-configs", tmp_path)
    upgrade(project, "--only", "train-loop", "--stack", "onedl", "--from", "2.19")
    report = upgrade(project)
    assert (report["stack"], report["project"]["version"]) == ("onedl", "2.19")


@pytest.mark.parametrize("cause", ["edited", "cloned"])
def test_a_partial_run_that_cannot_be_redone_keeps_the_edits_and_is_named(tmp_path, cause):
    project = copy_sample("plain-configs", tmp_path)
    first = upgrade(project, "--skip", "optim-wrapper")
    edited = project / next(one["path"] for one in first["files"] if one["path"].endswith(".py"))
    if cause == "edited":
        edited.write_text(edited.read_text() + "mine = 1\n")
    else:
        shutil.rmtree(project / ".migrate")
    findings = upgrade(project)["findings"]
    assert any("an earlier run left out optim-wrapper" in one["message"] for one in findings)
    assert ("mine = 1" in edited.read_text()) == (cause == "edited")
    assert upgrade(project)["files"] == []


def test_a_skipped_codemod_edits_nothing_wherever_the_route_runs_it(tmp_path, full_run, sample):
    name, options = sample
    skipped = {"cpu-fallback", *full_run(name, *options)[1][::2]} - {"carry-mmdet2"}
    flags = (word for one in skipped for word in ("--skip", one))
    report = upgrade(copy_sample(name, tmp_path), *options, *flags)
    authors = {one for file in report["files"] for one in file["codemods"]}
    assert authors and authors.isdisjoint(skipped)
