"""What became of mmdet 2.x's names in 3.3. scripts/mmdet_names.py builds the table."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

TABLE = Path(__file__).with_name("mmdet_names.json")

#: 2.x registry -> the one in `mmdet.registry` that holds its classes now.
REGISTRIES = {
    **dict.fromkeys(("MODELS", "BACKBONES", "NECKS", "HEADS", "LOSSES", "DETECTORS"), "MODELS"),
    **dict.fromkeys(("ROI_EXTRACTORS", "SHARED_HEADS", "TRANSFORMER", "LINEAR_LAYERS"), "MODELS"),
    **dict.fromkeys(("BBOX_ASSIGNERS", "BBOX_SAMPLERS", "BBOX_CODERS", "MATCH_COST"), "TASK_UTILS"),
    **dict.fromkeys(("PRIOR_GENERATORS", "ANCHOR_GENERATORS", "IOU_CALCULATORS"), "TASK_UTILS"),
    "DATASETS": "DATASETS",
    "PIPELINES": "TRANSFORMS",
}
#: 2.x function -> the registry whose `build` does its work.
BUILDERS = {
    **dict.fromkeys(("build_backbone", "build_neck", "build_loss", "build_detector"), "MODELS"),
    **dict.fromkeys(("build_roi_extractor", "build_shared_head"), "MODELS"),
    "build_dataset": "DATASETS",
}
#: Names whose 3.x namesake takes or gives something else, or that have none.
SUPPORT_MODULES = {
    "inference": "async_inference_detector show_result_pyplot",
    "results": "encode_mask_results",
    "loops": "build_dataloader single_gpu_test multi_gpu_test build_dp build_ddp",
    "training": "train_detector set_random_seed init_random_seed",
    "root_logger": "get_root_logger",
    "datasets": "CustomDataset",
}
SUPPORTED = {name: module for module, names in SUPPORT_MODULES.items() for name in names.split()}
ELSEWHERE = {
    "init_detector": "mmdet.apis.init_detector",
    "inference_detector": "mmdet.apis.inference_detector",
    "to_tensor": "mmcv.transforms.to_tensor",
    "Compose": "mmcv.transforms.Compose",
    "LoadImageFromFile": "mmcv.transforms.LoadImageFromFile",
    "get_device": "mmengine.device.get_device",
    "InstanceData": "mmengine.structures.InstanceData",
}
#: Calls that the script codemod takes out: 3.x has no use for them.
NEEDLESS = ("replace_ImageToTensor", "rfnext_init_model", "compat_cfg", "setup_multi_processes")


@dataclass(frozen=True)
class StockName:
    home: str
    """The 2.x module that defined it."""
    name: str
    since: int
    until: int
    """The first and last minor release of 2.x that had it there."""
    new: str | None
    still: frozenset[str]
    """The modules from which it can be imported in both series."""
    gone: frozenset[str]
    """A class's members that 3.3 lacks, or never calls."""
    reshaped: frozenset[str]
    """Its methods that take other arguments."""
    added: frozenset[str]
    registered: bool
    restructured: bool
    """A detector with another parent, and so other parts."""

    def is_in(self, *packages: str) -> bool:
        return self.home.removeprefix("mmdet.").startswith(packages)


@cache
def _table() -> dict[str, Any]:
    return json.loads(TABLE.read_text(encoding="utf-8"))


@cache
def _by_name() -> dict[str, list[StockName]]:
    found: dict[str, list[StockName]] = {}
    for key, row in _table()["names"].items():
        home, _, name = key.rpartition(".")
        columns = ("still", "gone", "reshaped", "added")
        still, gone, reshaped, added = (frozenset(row.get(c, "").split()) for c in columns)
        flags = row.get("registered", False), row.get("restructured", False)
        span = row["since"], row["until"]
        entry = StockName(home, name, *span, row.get("new"), still, gone, reshaped, added, *flags)
        found.setdefault(name, []).append(entry)
    return found


def all_named(name: str) -> list[StockName]:
    return _by_name().get(name, [])


def stock_name(qualified: str) -> StockName | None:
    """What `mmdet.a.b.Name` stood for in 2.x, whichever module it was imported through."""
    module, _, name = qualified.rpartition(".")
    if module.partition(".")[0] != "mmdet":
        return None

    def fit(entry: StockName) -> tuple[bool, bool, bool, int]:
        return (
            entry.home == module,
            module in entry.still,
            entry.home.startswith(module),
            entry.until,
        )

    return max(all_named(name), key=fit, default=None)


def has_successor(qualified: str) -> bool:
    name, found = qualified.rpartition(".")[2], stock_name(qualified)
    known = {*REGISTRIES, *BUILDERS, *SUPPORTED, *ELSEWHERE, *NEEDLESS, "OPTIMIZER_BUILDERS"}
    return (name in known and name != "Compose") or bool(found and found.new)


@cache
def is_stock_module(module: str) -> bool:
    """Whether some release of 2.x had this module or package."""
    return any(key.startswith(f"{module}.") for key in _table()["names"])


def releases() -> dict[int, str]:
    """The last patch of each minor release that has a wheel."""
    return {int(version.split(".")[1]): version for version in _table()["releases"]}


@cache
def taken_names() -> frozenset[str]:
    """The names under which mmdet 3.3, mmcv 2 and mmengine register classes."""
    return frozenset(_table()["taken"].split())
