import shutil
from textwrap import dedent

import pytest

from tests.helpers.projects import FIXTURES, upgrade, write_tree

PLUGIN = {"net.py": "import mmdet\n"}
PLACES = {
    "docs/INSTALL.md": (
        """
        You can pip install mmcv with or without torch.

        ```shell
        $ conda create -n kit python=3.6 -y
        python -m pip install mmcv==0.4.3  # the runner
        pip install "git+https://github.com/cocodataset/cocoapi.git#subdirectory=PythonAPI"
        ```
        """,
        """
        You can pip install mmcv with or without torch.

        ```shell
        $ conda create -n kit python=3.10 -y
        python -m pip install mmcv-full==1.7.1 "numpy<2" "yapf<=0.40.1"  # the runner
        pip install "pycocotools"
        ```
        """,
    ),
    "README.rst": (
        "Do::\n\n    pip install torch==1.2\n",
        "Do::\n\n    pip install torch==1.13.1\n",
    ),
    ".github/workflows/test.yaml": (
        """
        steps:
          - name: install torch
            run: pip install torch==1.2
          - run: |
              pip install Pillow==6.2.2
        """,
        """
        steps:
          - name: install torch
            run: pip install torch==1.13.1
          - run: |
              pip install "Pillow>=9"
        """,
    ),
    "setup.cfg": (
        """
        [options]
        install_requires =
            mmcv>=0.4
            six
        [options.extras_require]
        viz = Pillow<7
        [isort]
        known_third_party =
            torch
        """,
        """
        [options]
        install_requires =
            mmcv-full>=1.7.0,<1.8.0
            numpy<2
            yapf<=0.40.1
            six
        [options.extras_require]
        viz = Pillow>=9
        [isort]
        known_third_party =
            torch
        """,
    ),
    "pyproject.toml": (
        """
        [project]
        keywords = ["torch"]
        dependencies = [
            "mmcv==0.4.3",  # the runner
            "numpy>=1.16; python_version > '3'",
        ]
        [tool.poetry.dependencies]
        torch = "^1.4"
        python = "^3.8"
        [tool.poetry.group.gpu.dependencies]
        torchvision = { version = "0.5.0", optional = true }
        """,
        """
        [project]
        keywords = ["torch"]
        dependencies = [
            "mmcv-full==1.7.1",  # the runner
            "yapf<=0.40.1",
            "numpy<2; python_version > '3'",
        ]
        [tool.poetry.dependencies]
        torch = ">=1.13,<2"
        python = "^3.8"
        [tool.poetry.group.gpu.dependencies]
        torchvision = { version = "==0.14.1", optional = true }
        """,
    ),
    "environment.yml": (
        """
        channels:
          - pytorch
        dependencies:
          - python=3.6.9
          - pytorch=1.1.0=py3.6_cuda9.0
          - pip:
            - mmcv==0.2.14
            - numpy==1.23.5
        """,
        """
        channels:
          - pytorch
        dependencies:
          - python=3.10
          - pytorch=1.13.1
          - pip:
            - mmcv-full==1.7.1
            - yapf<=0.40.1
            - numpy==1.23.5
        """,
    ),
    "install.sh": (
        """
        conda install pytorch==1.5.0 -c pytorch
        pip install -r torch mmcv-full==1.0.5 numpy \\
            -f https://example.org/mmcv/dist/cu101/torch1.5.0/index.html
        """,
        """
        conda install pytorch==1.13.1 -c pytorch
        pip install -r torch mmcv-full==1.7.1 "yapf<=0.40.1" "numpy<2" \\
            -f https://example.org/mmcv/dist/cu116/torch1.13.0/index.html
        """,
    ),
    "docker/Dockerfile": (
        'ARG PYTORCH="1.3"\nARG CUDA="10.1"\nFROM pytorch/pytorch:${PYTORCH}-cuda${CUDA}\n',
        'ARG PYTORCH="1.13.1"\nARG CUDA="11.6"\nFROM pytorch/pytorch:${PYTORCH}-cuda${CUDA}\n',
    ),
    "Makefile": (
        "env:\n\t@pip install torch>=1.1 six\n",
        'env:\n\t@pip install "torch>=1.13,<2" six\n',
    ),
    "setup.bat": (
        "python -m pip install six ^\n  torch==1.4.0\nrem pip install torch==1.4.0\n",
        "python -m pip install six ^\n  torch==1.13.1\nrem pip install torch==1.4.0\n",
    ),
    "requirement.txt": (
        "-f https://example.org/mmcv/dist/cpu/torch1.5.0/index.html\ntorch==1.5.0\n",
        "-f https://example.org/mmcv/dist/cpu/torch1.13.0/index.html\ntorch==1.13.1\n",
    ),
    "guard.py": (
        "import mmcv\nassert '0.2' <= mmcv.__version__ < '0.5'\n",
        "import mmcv\nassert '0.2' <= mmcv.__version__ < '1.8.0'\n",
    ),
    "requirements.txt": (
        "-r more.txt\nmmpycocotools\n# torch==1.1\ntorch==1.4.0+cu100 ; sys_platform == 'linux'\n",
        "-r more.txt\npycocotools\n# torch==1.1\ntorch==1.13.1 ; sys_platform == 'linux'\n",
    ),
}


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_place_is_repinned_once(tmp_path, path, ending):
    old, new = (dedent(text).lstrip().replace("\n", ending).encode() for text in PLACES[path])
    write_tree(tmp_path, {**PLUGIN, path: old})
    upgrade(tmp_path, "--to", "2", "--only", "pins-2")
    assert (tmp_path / path).read_bytes() == new
    assert upgrade(tmp_path, "--to", "2", "--only", "pins-2")["files"] == []


@pytest.mark.parametrize("path", PLACES)
@pytest.mark.parametrize("stack", ["official", "onedl"])
def test_the_next_hop_leaves_nothing_of_the_old_stack(tmp_path, path, stack):
    write_tree(tmp_path, {**PLUGIN, path: PLACES[path][0]})
    upgrade(tmp_path, "--stack", stack)
    text = (tmp_path / path).read_text()
    assert not any(old in text for old in ("mmcv-full", "yapf", "1.13", "1.8.0"))
    assert ("mmengine" in text) == ("mmcv-full" in PLACES[path][1])
    assert ("onedl-mmengine" in text) == ("mmengine" in text and stack == "onedl")
    assert upgrade(tmp_path)["files"] == []


def test_a_changed_pin_loses_its_hashes_and_says_so(tmp_path):
    kept = "six==1.16.0 \\\n    --hash=sha256:cc\n"
    old = "torch==1.4.0 \\\n    --hash=sha256:aa \\\n    --hash=sha256:bb\n"
    report = upgrade(write_tree(tmp_path, {**PLUGIN, "requirements.txt": old + kept}))
    assert (tmp_path / "requirements.txt").read_text() == "torch==2.1.2\n" + kept
    assert "--generate-hashes" in str(report["findings"])


def test_a_manual_that_clones_upstream_is_named(tmp_path):
    manual = "# Setup\n\n    git clone https://github.com/open-mmlab/mmdetection.git\n"
    files = {**PLUGIN, "INSTALL.md": manual, "CHANGELOG.md": manual, "old.rst": b"\xff\x00\xfe"}
    report = upgrade(write_tree(tmp_path, files))
    assert [(one["path"], one["line"]) for one in report["findings"]] == [("INSTALL.md", 3)]


def test_the_version_pins_case(v3, tmp_path):
    case = FIXTURES / "cases" / "version-pins"
    project = shutil.copytree(case / "project", tmp_path / "project")
    assert v3.run(case / "check.py", project, cwd=tmp_path, check=False).returncode != 0
    upgrade(project)
    v3.run(case / "check.py", project, cwd=tmp_path)
