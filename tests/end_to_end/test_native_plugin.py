"""samples/trays becomes native mmdet 3.3 code and computes what it did on 2.28."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest

from tests.helpers.plugins import assert_same_numbers, findings, measure
from tests.helpers.projects import copy_sample, upgrade

CONFIG = "configs/trays.py"
TRAIN = ("train.py", CONFIG, "--freeze-neck", "--cfg-options", "runner.max_epochs=2")


def scored(runtime, project):
    runtime.run("test.py", CONFIG, "trays.pth", cwd=project)
    return json.loads((project / "detections.json").read_text())


def journal(output):
    return re.findall(r"journal: .*", output)


@pytest.fixture(scope="module")
def trays(tmp_path_factory, v2):
    project = copy_sample("trays", tmp_path_factory.mktemp("native"))
    v2.run("make_data.py", cwd=project)
    measured = measure(v2, project, CONFIG)[CONFIG]
    old = SimpleNamespace(measured=measured, scored=scored(v2, project))
    old.journal = journal(v2.run(*TRAIN, cwd=project).stdout)
    return SimpleNamespace(project=project, old=old, report=upgrade(project))


def test_nothing_is_carried_or_left_to_do(trays):
    assert trays.report["outcome"].startswith("Native")
    assert findings(trays.report, "manual") == []
    assert upgrade(trays.project)["files"] == []


def test_losses_and_detections_are_the_old_ones(trays, v3):
    assert_same_numbers(measure(v3, trays.project, CONFIG)[CONFIG], trays.old.measured)


def test_its_test_script_gives_the_old_scores(trays, v3):
    new, old = scored(v3, trays.project), trays.old.scored
    assert old["scores"]["mAP"] > 0
    assert new["scores"] == pytest.approx(old["scores"])
    for name in ("bolt", "nut"):
        np.testing.assert_allclose(
            new["detections"][0][name], old["detections"][0][name], atol=1e-3
        )


def test_its_training_script_keeps_weights_rates_hooks_and_evaluation(trays, v3):
    output = v3.run(*TRAIN, cwd=trays.project).stdout
    assert len(trays.old.journal) == 3
    assert journal(output) == trays.old.journal
    assert re.search(r"Epoch\(train\) \[2\]\[2/2\].* step: 1", output)
    assert re.search(r"Epoch\(val\) \[2\].* nuts: \d", output)


def test_its_own_loop_keeps_two_processes_in_step(trays, v3):
    output = v3.run("own_loop.py", CONFIG, cwd=trays.project, ranks=2).stdout
    losses, weights = zip(*re.findall(r"loss (\S+) weights (\S+)", output), strict=True)
    assert (len(set(losses)), len(set(weights))) == (2, 1)
