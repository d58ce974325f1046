"""Resolving and installing, with real uv and a folder of tiny wheels."""

import sys
import zipfile
from dataclasses import replace

import pytest
from packaging.requirements import Requirement

from migrate.env.create import UvFailed, create, refuse_if_taken, resolve, try_out
from migrate.env.recipe import Recipe
from migrate.errors import UsageError
from tests.helpers.projects import write_tree

PROBE = "def main(request):\n    import engine, mine\n    return f'{engine.VERSION} {mine.NAME}'\n"


def add_wheel(folder, name, version, *needs):
    info = f"{name}-{version}.dist-info"
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version!r}\n")
        wheel.writestr(
            f"{info}/METADATA", "\n".join(lines + [f"Requires-Dist: {n}" for n in needs])
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def recipe(tmp_path):
    sources = write_tree(tmp_path / "a project", {"mine.py": "NAME = 'mine'\n", "probe.py": PROBE})
    for release in ("engine 1", "engine 2", "extra 1 engine<2", "extra 2 base", "base 1"):
        add_wheel(sources, *release.split())
    return Recipe(
        title="a stack",
        pythons=("{}.{}".format(*sys.version_info),),
        stack=["engine>=2"],
        own=["extra"],
        uv_options=["--no-index", "--find-links", str(sources)],
        superseded=[],
        import_paths=[sources],
        probe=sources / "probe.py",
        probe_request={},
        notes=[],
    )


def test_the_environment_has_the_packages_and_finds_the_project(recipe, tmp_path):
    create(tmp_path / "my env", recipe, resolve(recipe, ()))
    assert try_out(tmp_path / "my env", recipe) == "2 mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a project", "my env"]


def test_a_version_of_the_projects_gives_way_only_if_it_must(recipe):
    kept = resolve(replace(recipe, stack=["engine"], own=["extra==1"]), ())
    assert (kept.packages, kept.notes) == (["engine==1", "extra==1"], [])
    opened = resolve(replace(recipe, own=["extra==1"]), ())
    assert opened.packages == ["base==1", "engine==2", "extra==2"]
    assert "extra==1 has no wheel that fits" in opened.notes[0]


def test_given_requirements_win_and_superseded_packages_stay_out(recipe):
    assert "engine==1" in resolve(recipe, [Requirement("Engine==1")]).packages
    assert resolve(replace(recipe, superseded=["base"]), ()).packages == ["engine==2", "extra==2"]


def test_a_failure_leaves_nothing_behind(recipe, tmp_path):
    with pytest.raises(UvFailed, match="absent"):
        resolve(replace(recipe, own=["absent"]), ())
    resolution = replace(resolve(recipe, ()), packages=["engine==2", "absent==1"])
    with pytest.raises(UvFailed):
        create(tmp_path / "env", recipe, resolution)
    assert [path.name for path in tmp_path.iterdir()] == ["a project"]


@pytest.mark.parametrize("name", ["a project", "a project/mine.py", "absent/env"])
def test_only_a_new_or_empty_folder_is_taken(recipe, tmp_path, name):
    with pytest.raises(UsageError):
        refuse_if_taken(tmp_path / name)
