"""Hash the sources of known kernels, so that a project's copies can be recognised.

    python scripts/kernel_prints.py HISTORY@COMMIT CLONES

It prints the text of codemods/to_2/operators/kernel_prints.json.
HISTORY is a git clone with mmdetection's history up to COMMIT, as for fingerprints.py. CLONES holds
the repositories below, each in a folder named owner+name. Before you add a version, check that the
replacement computes what that source does: `migrate verify` compares CPU kernels and twins.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from packaging.version import Version

from codemods.to_2.operators.cpp import HEADERS
from codemods.to_2.operators.extensions import SOURCES, extensions
from codemods.to_2.operators.known_operators import EXAMPLE_KERNEL
from codemods.to_2.operators.recognition import STOCK, definitions_in
from codemods.to_2.operators.source_prints import Definition, definitions, file_hash
from migrate.api import Context, Project, Shape
from migrate.workspace import Workspace
from migrate.workspace.files import list_files

# By repository and folder, the operator that each extension is.
COPIES = {
    "fundamentalvision+Deformable-DETR": {"MultiScaleDeformableAttention": "attention"},
    "OpenGVLab+InternImage/detection": {"DCNv3": "dcn_v3"},
    "LiWentomng+BoxInstSeg": {"pairwise_ext": "pairwise"},
    "csuhan+s2anet": {
        "box_iou_rotated_cuda": "rotated_iou",
        "nms_rotated_cuda": "rotated_nms",
        "ml_nms_rotated_cuda": "labelled_nms",
        "roi_align_rotated_cuda": "rotated_align",
        "orn_cuda": "rotating_filters",
        "_polyiou": "polygon_iou",
    },
    "dingjiansw101+AerialDetection": {"_polyiou": "polygon_iou", "poly_nms_cuda": "polygon_nms"},
    "KiveeDong+CentripetalNet": {
        f"{side}_pool": f"{side}_pool" for side in ("top", "bottom", "left", "right")
    },
}


def history(clone: str, commit: str) -> dict[str, tuple[Definition, ...]]:
    """The definitions in each version of each source that has some."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *arguments], text=True)

    log = git("log", "--raw", "--no-abbrev", "-m", "--format=", commit, "--", "mmdet/ops")
    changes = set(re.findall(r"(?m)^:\d+ \d+ \w+ (\w+) [AMR]\d*\t(?:.*\t)?(.*)$", log))
    sources = ((blob, path) for blob, path in changes if path.endswith((*SOURCES, *HEADERS)))
    texts = ((git("cat-file", "blob", blob), path.endswith(".pyx")) for blob, path in sources)
    return {text: found for text, is_cython in texts if (found := definitions(text, is_cython))}


def main(upstream: str, clones: str) -> None:
    stock = history(*upstream.split("@"))
    found = {STOCK: [[one for in_file in stock.values() for one in in_file]]}
    for folder, operators in COPIES.items():
        root = Path(clones, folder).resolve()
        project = Project(root, Shape.PLUGIN, Version("2.0"), 2, None)
        context = Context(project, Workspace(root, list_files(root)), 2, "official")
        built = {one.name: one for one in extensions(context)}
        for name, operator in operators.items():
            version = [one for _, one in definitions_in(context, built[name].files)]
            found.setdefault(operator, []).append(version)
    found["bottom_pool"].append(list(definitions(dedent(EXAMPLE_KERNEL))))
    table = {
        key: {
            "versions": sorted({" ".join(sorted({one.hash for one in v})) for v in versions}),
            "statements": " ".join(
                sorted({hashed for v in versions for one in v for hashed, _ in one.statements})
            ),
        }
        for key, versions in found.items()
    }
    table[STOCK]["files"] = " ".join(sorted(map(file_hash, stock)))
    print(json.dumps(table, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
