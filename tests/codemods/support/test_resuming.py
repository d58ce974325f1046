import pytest

from codemods.support.resuming import steps_done


@pytest.mark.parametrize(
    ("config", "steps"),
    [
        ("seed = 0\ngpu_ids = range(0, 8)\n", 400),
        ("gpu_ids = [0, 1]\n", 100),
        ("gpu_ids = [3]\n", 50),
        ("/work/configs/a.py\nmodel = dict(", 100),  # `cfg.text` is not valid Python
    ],
)
def test_steps_are_rescaled_to_two_processes(config, steps):
    assert steps_done({"iter": 100, "config": config}, world_size=2) == steps


@pytest.mark.parametrize(
    ("release", "steps"), [("1.1.0+51df8a9", 100), ("2.6.0", 100), ("2.20.0", 50), ("2.8.0", 50)]
)
def test_one_gpu_is_believed_only_of_scripts_that_counted_them(release, steps):
    meta = {"iter": 100, "config": "gpu_ids = range(0, 1)\n", "mmdet_version": release}
    assert steps_done(meta, world_size=2) == steps
