"""Codemods of other packages keep what the public API gave them."""

import pytest

from migrate import planner
from migrate.api import Codemod, Shape, check_example, run_codemods
from migrate.registry import load_codemods
from tests.helpers.projects import REPOSITORY, copy_sample, upgrade


@pytest.fixture
def install(monkeypatch):
    def add(*runs, version="3.0"):
        kinds = [
            type("Lab", (Codemod,), dict(id=f"lab-{n}", version=version, run=staticmethod(run)))
            for n, run in enumerate(runs)
        ]
        added = [kind() for kind in kinds]
        monkeypatch.setattr(planner, "load_codemods", lambda: [*load_codemods(), *added])

    return add


def test_a_fact_is_shared_within_a_hop_and_sees_earlier_edits(tmp_path, install):
    def note(context):
        return context.read("note.txt")

    def first(context):
        context.write("note.txt", "one")
        context.fact(note)
        context.write("note.txt", "two")

    install(first, lambda context: context.write("seen.txt", context.fact(note)))
    project = copy_sample("plain-configs", tmp_path)
    upgrade(project)
    assert (project / "seen.txt").read_text() == "one"


def test_a_codemod_can_run_another(tmp_path, install):
    class Inner(Codemod):
        id, version = "inner", "3.0"

        def run(self, context):
            context.write("inner.txt", "ran")

    install(lambda context: run_codemods([Inner()], context))
    files = upgrade(copy_sample("plain-configs", tmp_path))["files"]
    assert {one["path"]: one["codemods"] for one in files}["inner.txt"] == ["inner"]


def test_a_reshaped_project_gets_the_codemods_of_its_new_shape(tmp_path, install):
    install(lambda context: context.reshape(Shape.FORK, "mine"), version="2.x")
    files = upgrade(copy_sample("plain-configs", tmp_path))["files"]
    authors = {one for file in files for one in file["codemods"]}
    assert "fork-dataloaders" in authors and "dataloaders" not in authors


def test_the_codemod_in_the_development_guide_passes_its_examples():
    guide = (REPOSITORY / "docs/development.md").read_text()
    names = {}
    exec(guide.split("```python\n")[1].split("```")[0], names)
    codemod = names["Asscalar"]()
    assert codemod.examples
    for example in codemod.examples:
        check_example(codemod, example)
