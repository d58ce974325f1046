import json
import subprocess

import pytest

from tests.helpers.projects import copy_sample, migrate, read_tree, upgrade, write_tree

OUTPUT = {"output_type": "stream", "name": "stdout", "text": ['"source": ["import mmcv é"]\n']}


def notebook(*sources, split=True, **layout):
    cells = [
        {
            "cell_type": "code",
            "source": source.splitlines(True) if split else source,
            "id": f"c{number}",
            "metadata": {"source": [1.50, "x"]},
            "outputs": [OUTPUT],
        }
        for number, source in enumerate(sources)
    ]
    cells.insert(0, {"cell_type": "markdown", "metadata": {}, "source": "from mmcv import Config"})
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}, **layout)


def migrated(tmp_path, *sources):
    report = upgrade(write_tree(tmp_path, {"a.ipynb": notebook(*sources, indent=1)}))
    cells = json.loads((tmp_path / "a.ipynb").read_text())["cells"][1:]
    return ["".join(cell["source"]) for cell in cells], report


@pytest.mark.parametrize(
    ("layout", "ending", "encoding"),
    [
        ({"indent": 1, "ensure_ascii": False}, "\n", "utf-8"),
        ({"indent": 2}, "\r\n", "utf-8-sig"),
        ({"indent": "\t", "split": False}, "\n", "utf-8"),
        ({"separators": (",", ":")}, "\n", "utf-8"),
    ],
)
def test_all_but_the_changed_sources_keeps_its_bytes(tmp_path, layout, ending, encoding):
    def saved(source):
        text = notebook(
            "import mmdet\n\n", f"from {source} import Config\nConfig  # é", "", **layout
        )
        return text.replace("\n", ending).encode(encoding)

    before = read_tree(write_tree(tmp_path, {"a.ipynb": saved("mmcv")}))
    upgrade(tmp_path)
    assert (tmp_path / "a.ipynb").read_bytes() == saved("mmengine.config")
    assert upgrade(tmp_path)["files"] == []
    migrate("undo", tmp_path)
    assert read_tree(tmp_path) == before


def test_magics_stay_and_earlier_cells_count(tmp_path):
    cells, _ = migrated(
        tmp_path,
        "!pip install -q \\\n  mmdet==2.28.2\nfrom mmdet.apis import init_detector",
        "net = init_detector(path)\nnet?",
        "%%capture\nif net:\n    files = !ls\n"
        "    %time print(net.CLASSES, 7\\\n % 2)\nx = (7\n% 2)",
        "%%bash\ncd x\npython tools/test.py a.py e.pth --eval bbox",
        "!python tools/train.py {path} --auto-resume",
    )
    assert cells == [
        "!pip install -q \\\n  mmdet==3.3.0\nfrom mmdet.apis import init_detector",
        "net = init_detector(path)\nnet?",
        "%%capture\nif net:\n    files = !ls\n"
        "    %time print(net.dataset_meta['classes'], 7\\\n % 2)\nx = (7\n% 2)",
        "%%bash\ncd x\npython tools/test.py a.py e.pth --cfg-options test_evaluator.metric=bbox",
        "!python tools/train.py {path} --resume",
    ]


def test_an_import_goes_to_the_first_cell_that_needs_it(tmp_path):
    start = "from mmdet.apis import inference_detector, show_result_pyplot"
    draw = "!ls\nfound = inference_detector(net, a)\nshow_result_pyplot(net, a, found)"
    cells, _ = migrated(tmp_path, start, draw, "import mmcv\nmmcv.imread(a)")
    assert cells[0] == "from mmdet.apis import inference_detector"
    assert cells[1].startswith("!ls\nimport matplotlib.pyplot as plt\n\nimport mmcv\n")
    assert cells[2] == "import mmcv\nmmcv.imread(a)"


def test_findings_name_their_cell(tmp_path):
    broken, gone = "print 'mmdet'", "x = 1\nfrom mmdet.core import imshow_gt_det_bboxes"
    cells, report = migrated(tmp_path, broken, gone)
    assert cells == [broken, gone]
    lines = (tmp_path / "a.ipynb").read_text().splitlines()
    found = {(one["message"][:14], lines[one["line"] - 1].strip()) for one in report["findings"]}
    assert found == {("cell 2, line 1", f'"{broken}"'), ("cell 3, line 2", f'"{gone[6:]}"')}


@pytest.mark.parametrize(
    "text", ['{"cells": [mmdet', '{"nbformat": 4, "cells": "mmdet"}', '"mmdet"']
)
def test_a_damaged_notebook_is_named(tmp_path, text):
    report = upgrade(write_tree(tmp_path, {"a.ipynb": text, "b.py": "import mmdet\n"}))
    assert [(one["path"], one["safety"]) for one in report["findings"]] == [("a.ipynb", "manual")]


def test_the_report_goes_by_cell_and_the_patch_by_line(tmp_path):
    patched, applied = (copy_sample("tutorial", tmp_path / name) for name in "ab")
    patch = migrate("upgrade", patched, "--format", "patch")
    subprocess.run(["git", "apply"], input=patch.stdout_bytes, cwd=patched, check=True)
    diffs = {one["path"]: one["diff"] for one in upgrade(applied)["files"]}
    assert read_tree(patched) == read_tree(applied)
    assert "@@ cell 9\n-from mmcv import Config\n+from mmengine" in diffs["plumbing.ipynb"]
    assert not [path for path in diffs if path.endswith((".ipynb.py", ".sh", "plumbing.py"))]


def test_skipping_leaves_notebooks_alone_until_the_next_run(tmp_path):
    late, whole = (copy_sample("tutorial", tmp_path / name) for name in "ab")
    before = (late / "plumbing.ipynb").read_bytes()
    upgrade(late, "--skip", "notebooks")
    assert (late / "plumbing.ipynb").read_bytes() == before
    upgrade(late)
    upgrade(whole, "--to", "2")
    upgrade(whole)
    assert (
        (late / "plumbing.ipynb").read_bytes() == (whole / "plumbing.ipynb").read_bytes() != before
    )
