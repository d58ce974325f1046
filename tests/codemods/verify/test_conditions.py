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
print(result['error'], Conditions().eased([result]).shrink)
"""
ANCHORS = """
from mmdet.core import AnchorGenerator
from probes.guards import default_to_cpu
default_to_cpu()
print(AnchorGenerator([8], [1.0], [1]).grid_priors([(1, 1)])[0].tolist())
"""
GELU = """
import torch
from probes.guards import mend_gelu
mend_gelu()
x = torch.randn(2, 20, 7, 7, requires_grad=True)
given = torch.randn(20, 7, 7, 2).permute(3, 0, 1, 2)
found, wanted = (torch.autograd.grad(torch.nn.GELU()(one), x, given)[0] for one in (x, x.double()))
print(torch.allclose(found, wanted, atol=1e-4))
"""


@pytest.mark.parametrize("runtime", ["v2", "v3"])
@pytest.mark.runtime
def test_a_map_too_small_for_a_deformable_kernel_gets_larger_images(runtime, request):
    stack = request.getfixturevalue(runtime)
    result = stack.run("-B", "-c", SCRIPT, cwd=REPOSITORY / "codemods/verify")
    assert result.stdout.splitlines()[-1] == "RuntimeError: input image is smaller than kernel 2"


def test_the_old_stack_makes_anchors_without_being_told_the_device(v2):
    result = v2.run("-B", "-c", ANCHORS, cwd=REPOSITORY / "codemods/verify")
    assert result.stdout.splitlines()[-1] == "[[-4.0, -4.0, 4.0, 4.0]]"


def test_gelu_has_the_right_gradient_in_any_layout(v3):
    result = v3.run("-B", "-c", GELU, cwd=REPOSITORY / "codemods/verify")
    assert result.stdout.splitlines()[-1] == "True"
