"""Comparing what a plugin computes before and after its migration."""

import json

import numpy as np
import pytest

from tests.helpers.projects import FIXTURES


def measure(runtime, project, *configs):
    runtime.run(FIXTURES / "plugins" / "measure.py", *configs, cwd=project)
    return json.loads((project / "measured.json").read_text())


def assert_same_numbers(new, old):
    assert new["losses"] == pytest.approx(old["losses"], rel=1e-5)
    assert len(old["detections"]) > 5
    np.testing.assert_allclose(new["detections"], old["detections"], atol=1e-3)


def findings(report, safety):
    return [(one["path"], one["message"]) for one in report["findings"] if one["safety"] == safety]
