"""The leftover check names what a codemod that was switched off would have mended."""

import json

import pytest
from packaging.version import Version

from codemods.leftovers.missing_modules import MissingModules
from codemods.leftovers.removed_apis import RemovedApis
from migrate.api import Context, Example, Project, Shape
from migrate.testing import run_on
from migrate.workspace import Workspace
from migrate.workspace.files import list_files
from tests.helpers.projects import REPOSITORY, SAMPLES, copy_sample, upgrade, write_tree
from tests.helpers.skipping import CHECKS, new_findings, plan

# One sample for each codemod that the check names; scripts/skip_each.py tries all pairs.
NAMED = {
    "plain-configs": {
        "unread-keys": "dataloaders default-hooks environment evaluators optim-wrapper "
        "param-scheduler pipelines pretrained train-loop",
    },
    "v1-configs": {
        "unread-keys": "stock-dense-heads stock-pipelines stock-roi-heads stock-rpn-nms"
    },
    "sharp-head": {"unread-keys": "adapter-config"},
    "trays": {
        "removed-apis": "mmdet-names plugin-mmcv-names",
        "uncalled-overrides": "plugin-hooks wrapping-detectors plugin-datasets script-objects",
        "unread-keys": "optimizer-constructors renamed-types",
        "unfit-classes": "name-collisions plugin-transforms",
        "rejected-pins": "pins-3",
    },
    "twin-heads": {
        "removed-apis": "changed-calls removed-names mmcv-names",
        "moved-key-reads": "fork-config-reads fork-dataloaders fork-resume-flag",
        "rejected-flags": "local-rank",
        "unread-keys": "config-keys ddp-wrapper",
    },
    "pairs": {"missing-modules": "setup-extensions custom-kernels"},
}
SWITCHED_OFF = [
    (sample, codemod, check)
    for sample, checks in NAMED.items()
    for check, codemods in checks.items()
    for codemod in codemods.split()
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return {name: copy_sample(name, folder) for name in (*NAMED, "glimpse")}


@pytest.mark.parametrize(("sample", "codemod", "check"), SWITCHED_OFF)
def test_a_codemod_that_is_switched_off_is_named(samples, sample, codemod, check):
    by_check, _ = new_findings(samples[sample], codemod)
    assert check in {finding.codemod for finding in by_check}


def test_fully_migrated_samples_get_only_the_true_finding(samples):
    findings = [one for project in samples.values() for one in plan(project).findings]
    assert not list(SAMPLES.rglob("union_mask.cu"))
    assert [one.message for one in findings if one.codemod in CHECKS] == [
        "this builds an extension from union_mask.cu, which the project does not have"
    ]


def test_a_line_that_a_codemod_has_named_is_not_named_again(tmp_path):
    script = "import mmdet\nfrom mmcv.runner import LinearAnnealingLrUpdaterHook\n"
    files = {"requirements.txt": "mmdet==2.28.2\n", "a.py": script}

    def authors(folder, *options):
        report = upgrade(write_tree(tmp_path / folder, files), *options)
        return [one["codemod"] for one in report["findings"] if one["path"] == "a.py"]

    assert authors("full") == ["plugin-mmcv-names"]
    assert authors("skipped", "--skip", "plugin-mmcv-names") == ["removed-apis"]


def test_the_table_is_that_of_the_real_runtime(v3, tmp_path):
    v3.run(REPOSITORY / "scripts/target_table.py", "v3.json", cwd=tmp_path)
    stored = json.loads((REPOSITORY / "codemods/mmdet/targets/v3.json").read_text())
    assert json.loads((tmp_path / "v3.json").read_text()) == stored


def test_a_name_whose_import_a_codemod_lost_is_named(tmp_path):
    write_tree(tmp_path, {"a.py": "from kit import nms, sort\n\nnms(lambda sort: sort)\n"})
    project = Project(tmp_path, Shape.PLUGIN, Version("2.28"), 2, None)
    context = Context(project, Workspace(tmp_path, list_files(tmp_path)), 3, "official")
    context.write("a.py", "nms(lambda sort: sort)\n")
    MissingModules().run(context)
    assert [one.message for one in context.located_findings()] == [
        "`nms` is used here, and no longer imported"
    ]


def test_one_import_is_one_finding_and_a_fork_is_not_sent_to_stock_mmdet():
    code = "import mmcv\nfrom mmcv.ops import ContextBlock, ConvWS2d\n\nmmcv.bbox_flip(a, b)\n"
    context = run_on(RemovedApis(), Example("", target=3), {"mmdet/flip.py": code})
    imported, flipped = context.located_findings()
    assert imported.message == "mmcv.ops.ContextBlock, mmcv.ops.ConvWS2d are gone"
    assert flipped.message == "mmcv.bbox_flip is gone"
    assert "mmdet.structures" not in flipped.fix
