"""Code is recognised by what it does, whatever it is called and whatever its comments say."""

import ast
import re
import shutil

import pytest

from tests.helpers.projects import copy_sample, read_tree, upgrade

HELPERS = "parse_losses batch_processor allreduce_grads write_version_py make_cuda_ext"
HELPERS += " build_optimizer _dist_train init_dist"


def code_of(project):
    files = read_tree(project).items()
    return {path: ast.unparse(ast.parse(data)) for path, data in files if path.endswith(".py")}


@pytest.mark.parametrize("sample", ["twin-heads", "pairs"])
def test_renamed_helpers_and_comments_change_nothing(tmp_path, sample):
    plain = copy_sample(sample, tmp_path)
    other = shutil.copytree(plain, tmp_path / "other")
    defined = "".join(path.read_text() for path in plain.rglob("*.py"))
    names = [name for name in HELPERS.split() if f"def {name}(" in defined]
    for path in other.rglob("*.py"):
        text = path.read_text()
        for number, name in enumerate(names):
            text = re.sub(rf"\b{name}\b", f"helper_{number}", text)
        path.write_text(f"{text}# try mmengine, is_available and same_keys_on_all_ranks one day\n")
    for project in (plain, other):
        upgrade(project, "--to", "2")
    restored = {
        path: re.sub(r"\bhelper_(\d)", lambda found: names[int(found[1])], code)
        for path, code in code_of(other).items()
    }
    assert restored == code_of(plain)


@pytest.mark.parametrize(
    ("skipped", "sign"),
    [("cpu-fallback", "to_device("), ("ddp-wrapper", "device_ids()"), ("gloo-launch", ".launch ")],
)
def test_each_device_codemod_can_be_skipped_in_a_plugin(tmp_path, skipped, sign):
    for folder, options in (("all", ()), ("some", ("--skip", skipped))):
        project = copy_sample("trays", tmp_path / folder)
        upgrade(project, *options)
        assert (sign in (project / "own_loop.py").read_text()) == (not options)
