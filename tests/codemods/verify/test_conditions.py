import pytest

from tests.helpers.projects import REPOSITORY

SCRIPT = """
from pathlib import Path
import torch
from mmcv.ops import DeformConv2dPack
from probes.conditions import Conditions
from probes.isolation import Probes
try:
    DeformConv2dPack(1, 1, 3, padding=1)(torch.ones(1, 1, 2, 2))
except RuntimeError as error:
    result = Probes(Path.cwd(), 1, 1).describe(error)
print(result['error'], Conditions().eased([result]))
"""


@pytest.mark.parametrize("runtime", ["v2", "v3"])
@pytest.mark.runtime
def test_a_map_too_small_for_a_deformable_kernel_gets_larger_images(runtime, request):
    stack = request.getfixturevalue(runtime)
    result = stack.run("-B", "-c", SCRIPT, cwd=REPOSITORY / "codemods/verify")
    assert result.stdout.splitlines()[-1] == (
        "RuntimeError: input image is smaller than kernel Conditions(shrink=2, spread=1.0)"
    )
