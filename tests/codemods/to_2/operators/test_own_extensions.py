"""Whole runs on plugins with a known kernel, an edited one, and ones of their own."""

from dataclasses import replace

import pytest

from codemods.to_2.operators import recognition
from codemods.to_2.operators.cpp import included_by
from codemods.to_2.operators.known_operators import EXAMPLE_KERNEL
from codemods.to_2.operators.source_prints import definitions, file_hash
from tests.helpers.projects import read_tree, upgrade, write_tree

SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import CppExtension


def make(name, module, sources):
    return CppExtension(f'{module}.{name}', [f'{module}/{one}' for one in sources])


setup(ext_modules=[make('pool', 'corners', ['pool.cpp']), make('own', 'mine', ['pool.cpp'])])
"""
PLUGIN = {
    "requirements.txt": "mmdet==2.28.2\n",
    "setup.py": SETUP,
    "corners/__init__.py": "from torch._C import own\n\nfrom . import pool\n\npool.forward\n",
    "corners/pool.cpp": f'#include "pool.h"\n#include "common.h"\n{EXAMPLE_KERNEL}',
    "corners/pool.h": "#pragma once\nint declared();\n",
    "common.h": "#include <vector>\n",
    "mine/__init__.py": "import mmdet\nfrom .own import spin\n",
    "mine/pool.cpp": '#include "common.h"\nvoid spin(at::Tensor x) { AT_CHECK(x.dim()); }\n',
    "attic/never_built.cpp": "int main() { return 3; }\n",
}


def said(report, codemod):
    found = (one for one in report["findings"] if one["codemod"] == codemod)
    return [(one["path"], one["line"], one["message"]) for one in found]


def test_the_known_kernel_leaves_and_the_own_one_is_ported(tmp_path):
    project = write_tree(tmp_path, PLUGIN)
    report, after = upgrade(project), read_tree(project)
    gone = sorted(set(PLUGIN) - set(after))
    assert gone == ["corners/pool.cpp", "corners/pool.h"]
    assert [path for path, _, _ in said(report, "dead-sources")] == gone
    assert b"ext_modules=[make('own', 'mine', ['pool.cpp'])] if os.getenv(" in after["setup.py"]
    assert b"TORCH_CHECK" in after["mine/pool.cpp"]
    assert b"spin = compiled_function('mine.own', 'spin')" in after["mine/__init__.py"]
    assert b"from torch._C import own" in after["corners/__init__.py"]
    assert upgrade(project)["files"] == []


@pytest.mark.parametrize("skipped", ["known-operators", "setup-extensions", "dead-sources"])
def test_sources_stay_while_anything_may_need_them(tmp_path, skipped):
    project = write_tree(tmp_path, PLUGIN)
    upgrade(project, "--skip", skipped, "--skip", "custom-kernels")
    assert (project / "corners/pool.cpp").exists()
    upgrade(project)
    assert not (project / "corners/pool.cpp").exists()


@pytest.mark.parametrize(
    "use", ["import corners.pool", "from corners.pool import *", "import_module('corners.pool')"]
)
def test_a_kernel_stays_for_an_import_that_is_not_rebound(tmp_path, use):
    upgrade(project := write_tree(tmp_path, {**PLUGIN, "tool.py": f"{use}\n"}))
    assert (project / "corners/pool.cpp").exists()
    assert "make('pool'" in (project / "setup.py").read_text()


def test_a_source_that_cannot_be_read_is_not_taken_for_known(tmp_path):
    project = write_tree(tmp_path, {**PLUGIN, "corners/pool.h": b"int \xff\x00 = 1;"})
    report = upgrade(project)
    assert (project / "corners/pool.cpp").exists()
    assert "cannot be read" in said(report, "known-operators")[0][2]


def test_an_edited_copy_is_kept_and_the_edit_is_shown(tmp_path):
    edited = EXAMPLE_KERNEL.replace("at::zeros_like(x)", "at::ones_like(x)")
    project = write_tree(tmp_path, {**PLUGIN, "corners/pool.cpp": edited})
    message = "pool is an edited copy of bottom corner pooling: backward has "
    assert said(upgrade(project), "known-operators") == [
        ("corners/pool.cpp", 6, f"{message}`auto result = at::ones_like(x);`")
    ]
    assert "ones_like" in (project / "corners/pool.cpp").read_text()
    assert "CompiledModule('corners.pool')" in (project / "corners/__init__.py").read_text()


def test_a_header_counts_as_included_wherever_the_preprocessor_would_read_it(tmp_path):
    uses = '// #include "a.h"\n/*\n#include "b.h" */\n'
    uses += '#if X\n  # include "../corners/pool.h"\n#endif\n'
    assert included_by(uses) == ("../corners/pool.h",)
    upgrade(project := write_tree(tmp_path, {**PLUGIN, "mine/pool.cpp": uses}))
    assert (project / "corners/pool.h").exists()


@pytest.mark.parametrize(("ending", "stays"), [("", False), ("int more() { return 1; }\n", True)])
def test_a_source_is_known_as_a_whole_only_letter_for_letter(tmp_path, monkeypatch, ending, stays):
    path, known = "attic/never_built.cpp", recognition.known_prints()
    stock = replace(known[recognition.STOCK], files=frozenset([file_hash(PLUGIN[path])]))
    monkeypatch.setitem(known, recognition.STOCK, stock)
    upgrade(project := write_tree(tmp_path, {**PLUGIN, path: PLUGIN[path] + ending}))
    assert (project / path).exists() == stays


@pytest.fixture
def known_as(monkeypatch):
    """Public kernels are not in this repository, so one of ours gets such an operator's id."""

    def register(operator, source):
        found = definitions(source)
        statements = {hashed for one in found for hashed, _ in one.statements}
        prints = recognition.Prints([{one.hash for one in found}], statements)
        monkeypatch.setitem(recognition.known_prints(), operator, prints)

    return register


def test_a_kernel_that_mmcv_lacks_stays_for_the_gpu(tmp_path, known_as):
    source = 'PYBIND11_MODULE(N, m) { m.def("dcnv3_forward", f); m.def("dcnv3_backward", b); }\n'
    known_as("dcn_v3", source)
    files = {
        "requirements.txt": "mmdet==2.28.2\n",
        "ops/setup.py": "kind = CUDAExtension\nsetup(ext_modules=[kind('fast', glob('*.cu'))])\n",
        "ops/all.cu": source,
        "layer.py": "import fast\nimport mmdet\n\nfast.dcnv3_forward\n",
    }
    project = write_tree(tmp_path, files)
    upgrade(project)
    assert set(files) <= set(read_tree(project))
    chosen = "fast = Accelerated('fast', dcn_v3, build='pip install --no-build-isolation ./ops')"
    assert chosen in " ".join((project / "layer.py").read_text().split()).replace("( ", "(")
    assert upgrade(project)["files"] == []


def test_a_swig_wrapper_is_replaced_with_what_generated_it(tmp_path, known_as):
    known_as("polygon_iou", source := "double iou_poly(Row a, Row b) { return 0; }\n")
    files = {
        "requirements.txt": "mmdet==2.28.2\n",
        "kit/setup.py": "setup(ext_modules=[Extension('_area', ['area_wrap.cxx', 'area.cpp'])])\n",
        "kit/area.cpp": source,
        "kit/area.i": "%module area\n",
        "kit/area_wrap.cxx": "int generated = 1;\n",
        "kit/area.py": "import _area\n\niou_poly = _area.iou_poly\n",
        "score.py": "import mmdet\nfrom kit import area\n",
    }
    project = write_tree(tmp_path, files)
    upgrade(project)
    wrapper = b"from mmdet_compat.polygons import VectorDouble, iou_poly\n"
    assert read_tree(project / "kit") == {"area.py": wrapper}
