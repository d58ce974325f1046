from types import SimpleNamespace

import pytest

from codemods.support.accelerated import Accelerated

ON_GPU, ON_CPU = SimpleNamespace(is_cuda=True), SimpleNamespace(is_cuda=False)
FALLBACK = SimpleNamespace(forward=lambda *_: "fallback")


def test_a_built_kernel_gets_only_what_is_on_a_gpu(tmp_path, monkeypatch):
    (tmp_path / "built_kernel.py").write_text("def forward(*_):\n    return 'kernel'\n")
    monkeypatch.syspath_prepend(tmp_path)
    chosen = Accelerated("built_kernel", FALLBACK, build="make")
    assert [chosen.forward(3, one) for one in (ON_GPU, ON_CPU)] == ["kernel", "fallback"]


def test_without_it_a_gpu_gets_the_fallback_and_one_warning():
    chosen = Accelerated("unbuilt_kernel", FALLBACK, build="make it")
    with pytest.warns(UserWarning, match="Build it with `make it`") as warned:
        assert [chosen.forward(ON_GPU) for _ in range(2)] == ["fallback"] * 2
    assert len(warned) == 1
