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
