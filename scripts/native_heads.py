"""Rename each head of mmdet 2.28, treat it as a user's own, and see what `--native` makes of it.

    python scripts/native_heads.py OUT [HEAD...]

OUT gets the plugin, and beside it the migrated one. This needs `scripts/runtimes.sh v2 v3`; PAA's
and LAD's heads also need scikit-learn on PYTHONPATH.
"""

import ast
import os
import pprint
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from codemods.mmdet import upstream
from codemods.mmdet.release import Release, registrations
from codemods.verify.proof import compare, proven_plan
from codemods.verify.tree import Tree
from migrate.api import PythonFile, typed_dicts
from migrate.interpreter import Interpreter
from migrate.planner import Options
from migrate.store.apply import apply_plan

RUNTIMES = Path(os.environ.get("MMDET_RUNTIMES", "~/.cache/mmdet-runtimes")).expanduser()
GROUPS = {"dense": "mmdet.models.dense_heads.", "RoI, box and mask": "mmdet.models.roi_heads."}
ABSTRACT = ("AnchorFreeHead",)
#: These take the place of a subclass: no plain stock config names them, or only HTC's, whose
#: stock RoI head predicts other masks in 3.3.
STANDS_IN_FOR = {
    "AnchorHead": ("RetinaHead", {}),
    "AscendAnchorHead": ("AscendRetinaHead", {}),
    "ConvFCBBoxHead": ("Shared2FCBBoxHead", {"num_shared_fcs": 2}),
    "FusedSemanticHead": ("SCNetSemanticHead", {}),
    "GuidedAnchorHead": ("GARetinaHead", {}),
}
#: Others need a GPU, or are there for more than their heads.
_UNUSUAL = re.compile(r"DCN|SyncBN|CARAFE|SAC|mmcls|Seesaw|OHEM|'FastRCNN'|'RPN'|Panoptic(FPN|Fus)")
_WIDTHS = ("in_channels", "out_channels", "feat_channels", "conv_out_channels")
_FIXED_WIDTH = re.compile(
    r"DETR|Former|DII|YOLO|SABLHead|Double|Coarse|Grid|IoUHead|HTC|SCNet|TOOD"
)


def heads(release: Release) -> dict[str, str]:
    """Each with its module."""
    modules = {name: found[0].rpartition(".")[0] for name, found in release.registered.items()}
    return {
        name: module
        for name, module in sorted(modules.items())
        if module.startswith(tuple(GROUPS.values())) and name not in ABSTRACT
        if not re.search("roi_extractors|shared_heads", module)
    }


def renamed_copy(release: Release, name: str, module: str) -> str:
    """Its module, which takes from mmdet whatever else that registered."""
    file = PythonFile("head.py", release.file(module).text, module)
    file.package = module.rpartition(".")[0]
    for alias, source in file.imported():
        if getattr(file.parent(alias), "level", 0):
            file.move_import(alias, source)
    file = file.finish()[0]
    others = [n for n in file.nodes(ast.ClassDef) if any(registrations(n)) and n.name != name]
    for node in others:
        file.remove(node)
    file = file.finish()[0]
    for node in others:
        if any(one.id == node.name for one in file.nodes(ast.Name)):
            file.require_as(f"{module}.{node.name}", node.name)
    return re.sub(rf"\b{name}\b", f"My{name}", file.finish()[0].text)


def small_config(configs: dict[str, Any], name: str) -> dict[str, Any]:
    """The plainest stock config that has the head, with a smaller model."""
    wanted, options = STANDS_IN_FOR.get(name, (name, None))
    texts = {path: repr(config["model"]) for path, config in configs.items()}
    fitting = [path for path, text in texts.items() if f"'type': '{wanted}'" in text]
    best = min(fitting, key=lambda path: (bool(_UNUSUAL.search(texts[path])), len(texts[path])))
    config = ast.literal_eval(repr(configs[best]))
    model = config["model"]
    for part in typed_dicts(model):
        if part["type"] == wanted:
            part["type"] = f"My{name}"
            if options is not None:
                for key in ("stacked_convs", "conv_to_res"):
                    part.pop(key, None)
                part |= options
    if teacher := model.get("teacher_config"):
        taught = ast.literal_eval(repr(configs[teacher.removeprefix("configs/")]["model"]))
        model["teacher_config"] = {"model": taught}
        shrink(taught)
    shrink(model)
    return config | {"custom_imports": {"imports": [f"heads.{name.lower()}"]}}


def shrink(model: dict[str, Any]) -> None:
    backbone, neck = model["backbone"], model.get("neck")
    has_levels = isinstance(neck, dict) and isinstance(neck.get("in_channels"), list)
    if backbone["type"] == "ResNet" and neck and has_levels and backbone["depth"] > 34:
        backbone["depth"], neck["in_channels"] = 18, [one // 4 for one in neck["in_channels"]]
    if backbone["type"] == "HourglassNet":
        backbone |= dict(stage_blocks=[1] * 6, stage_channels=[64] * 6, feat_channel=64)
        model["bbox_head"]["num_classes"] = 2  # or random corners never pair up
    for part in typed_dicts(model) if not _FIXED_WIDTH.search(repr(model)) else ():
        part |= {key: 64 for key in _WIDTHS if part.get(key) == 256}
        part |= {"num_grids": [8, 6, 4, 3, 2]} if "num_grids" in part else {}


def write_plugin(root: Path, package: Path, chosen: dict[str, str], release: Release) -> None:
    tree = Tree(package / ".mim/configs")
    resolved = {path: tree.resolved(path) for path in tree.configs if "_base_" not in path}
    configs = {
        path: one for path, one in resolved.items() if one and "model" in one and "data" in one
    }
    for folder in ("heads", "configs"):
        (root / folder).mkdir(parents=True)
    (root / "heads/__init__.py").touch()
    (root / "requirements.txt").write_text(f"mmdet=={release.version}\n")
    for name, module in chosen.items():
        (root / f"heads/{name.lower()}.py").write_text(renamed_copy(release, name, module))
        settings = small_config(configs, name).items()
        text = "".join(
            f"{key} = {pprint.pformat(value, sort_dicts=False)}\n" for key, value in settings
        )
        (root / f"configs/{name}.py").write_text(text)


def main(out: str, *names: str) -> None:
    package = next(RUNTIMES.glob("v2/lib/*/site-packages/mmdet"))
    release = upstream.from_folder(package)
    chosen = {name: module for name, module in heads(release).items() if name in (names or [name])}
    old, new = Path(out, "old").resolve(), Path(out, "new").resolve()
    write_plugin(old, package, chosen, release)
    shutil.copytree(old, new)
    pythons = [Interpreter.find(str(RUNTIMES / name)) for name in ("v3", "v2")]
    plan = proven_plan(new, Options(upstream=package), *pythons, progress=lambda _: None)
    said = {(one.path, one.message) for one in plan.findings}
    proven = {
        name for name in chosen if any(f"My{name} is native and proven" in m for _, m in said)
    }
    carried = compare(
        old, plan, [f"configs/{one}.py" for one in chosen if one not in proven], *pythons
    )
    apply_plan(plan)
    counts = Counter[tuple[str, str]]()
    for name, module in chosen.items():
        config, verdict, why = f"configs/{name}.py", "native and proven", ""
        if name not in proven:
            trouble = carried.different.get(config) or carried.unmeasured.get(config)
            verdict = "carried, and not shown equal" if trouble else "carried and equal"
            reasons = (
                m for path, m in said if path == f"heads/{name.lower()}.py" and "stays 2.x" in m
            )
            why = next(reasons, "").partition(": ")[2] + (
                f"; carried, {trouble}" if trouble else ""
            )
        counts[
            next(group for group, start in GROUPS.items() if module.startswith(start)), verdict
        ] += 1
        print(f"{name:26} {verdict:30} {why}")
    for (group, verdict), count in sorted(counts.items()):
        print(f"{group} heads: {count} {verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
