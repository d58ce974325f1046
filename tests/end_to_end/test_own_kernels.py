"""samples/ridges has a CPU kernel in the old style. It is really compiled, trained and verified."""

import re
import shutil

from codemods.shared.support import support_source
from codemods.to_2.operators.known_operators import EXAMPLE_KERNEL
from codemods.verify.kernels import build_kernels, check_replacements
from codemods.verify.measure import Bench
from migrate.interpreter import Interpreter
from migrate.verify.checks import Request, Status
from migrate.verify.history import find_past
from tests.helpers.projects import SAMPLES, copy_sample, upgrade, write_tree
from tests.helpers.verifying import side

QUICKER_HEADERS = "<ATen/ATen.h>\n#include <torch/csrc/utils/pybind.h>"
TWIN = """
import torch
from torch.nn.functional import unfold


def compute_pairwise_term(logits, size, dilation):
    def near(chance):
        around = unfold(chance - 1, size, dilation, size // 2 * dilation) + 1
        around = around.view(len(logits), -1, *logits.shape[2:])
        return torch.cat([around[:, : size**2 // 2], around[:, size**2 // 2 + 1 :]], 1)

    sure = logits.double().sigmoid()
    return -(sure * near(sure) + (1 - sure) * near(1 - sure)).log().float()
"""


def bench_for(project, runtime, folder):
    folder.mkdir()
    bench = Bench(project, folder, Request(project, Interpreter(runtime.python)))
    return bench, side(runtime, project, folder, is_old=False)


def test_it_compiles_once_it_is_ported_and_then_trains(v3, tmp_path):
    project = copy_sample("ridges", tmp_path)
    [check] = build_kernels(*bench_for(project, v3, tmp_path / "before"))
    assert check.verdict.status is Status.FAILED
    assert check.verdict.leads[0].place == "ops/src/trail.cpp:1"

    shutil.copy(SAMPLES / "sharp-head/make_data.py", project)
    v3.run("make_data.py", cwd=project)
    assert [one for one in upgrade(project)["findings"] if one["safety"] == "manual"] == []
    use = (
        "import torch; from ridges.backbone import RidgeNet\n"
        "for decay in None, 0.5: print('ran', len(RidgeNet(4, decay)(torch.ones(1, 3, 16, 16))))"
    )
    said = v3.run("-c", use, cwd=project, check=False).stdout
    assert said.count("ran 2") == 1
    assert "Build it with `pip install --no-build-isolation ./ops`" in said

    bench, new = bench_for(project, v3, tmp_path / "after")
    [check] = build_kernels(bench, new)
    assert (check.name, check.verdict.status) == ("kernel trail_ext", Status.OK)
    assert not list(project.rglob("*.so"))
    shutil.copy(next(new.tree.root.glob("*.so")), project)

    script = v3.site_packages / "mmdet/.mim/tools/train.py"
    output = v3.run(script, "configs/ridges.py", "--cfg-options", "randomness.seed=1", cwd=project)
    losses = [float(one) for one in re.findall(r"Epoch\(train\).* loss: ([\d.]+)", output.stdout)]
    assert losses[-1] < 0.98 * losses[0]


def test_verify_compares_replacements_with_the_kernel_and_with_a_twin(v3, tmp_path):
    files = {
        "requirements.txt": "mmdet==2.28.2\n",
        "ops/setup.py": "setup(ext_modules=[CppExtension('pool', ['pool.cpp'])])\n",
        "ops/pool.cpp": EXAMPLE_KERNEL.replace("<torch/extension.h>", QUICKER_HEADERS),
        "layers/__init__.py": "",
        "layers/corners.py": "import mmdet\nimport pool\n\nlowest = pool.forward\n",
        "layers/twin.py": TWIN,
    }
    project = write_tree(tmp_path / "project", files)
    upgrade(project, "--to", "2")
    bench, new = bench_for(project, v3, tmp_path / "kernel")
    [check] = check_replacements(bench, new, find_past(project, new.tree.state, None), print)
    assert (check.name, check.verdict.status) == ("operator pool", Status.SAME)
    assert re.search(r"CPU kernel's forward; it takes .* times as long", check.verdict.detail)

    right = support_source("pairwise_loss")
    wrong = right.replace("[logits], gradient", "[logits], gradient * 1.01")
    write_tree(project, {"mmdet_compat/recomputing.py": support_source("recomputing")})
    for text, status in ((right, Status.SAME), (wrong, Status.DIFFERENT)):
        write_tree(project, {"mmdet_compat/pairwise_loss.py": text})
        checks = check_replacements(*bench_for(project, v3, tmp_path / status), None, print)
        assert {one.name: one.verdict.status for one in checks} == {
            "operator pairwise_loss": status,
            "operator corner_pools": Status.NOT_CHECKED,
        }
