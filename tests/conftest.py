import os

import pytest

from tests.helpers.projects import SAMPLES
from tests.helpers.runtime import Runtime


def _runtime(name):
    runtime = Runtime(name)
    if not runtime.ready:
        pytest.skip(f"no {name} runtime; create it with scripts/runtimes.sh {name}")
    return runtime


@pytest.fixture(scope="session")
def v2():
    """mmcv-full 1.7 and mmdet 2.28."""
    return _runtime("v2")


@pytest.fixture(scope="session")
def v3():
    """mmcv 2.1, mmengine 0.10 and mmdet 3.3."""
    return _runtime("v3")


@pytest.fixture(params=sorted(path.name for path in SAMPLES.iterdir() if path.is_dir()))
def sample(request):
    """Each sample's name, with the options that migrate it without a download."""
    carries = request.param == "sharp-head"
    return request.param, ("--upstream", _runtime("v2").site_packages) if carries else ()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"v2", "v3"} & set(item.fixturenames) or "[sharp-head" in item.name:
            item.add_marker(pytest.mark.runtime)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"in CI a skip is a failure: {report.longrepr}"
    return report
