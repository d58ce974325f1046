"""Point a config's datasets at synthetic files wherever the user's own are absent."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Iterator

from torch.utils.data import Dataset

from . import synthetic

OWN, SYNTHETIC, STAND_IN = "own", "synthetic", "stand-in"
"""The user's files; synthetic ones in the config's dataset class; or in stock CocoDataset."""
SPLITS = ("train", "val", "test")
_GENERAL = {"ann_file", "pipeline", "test_mode", "filter_empty_gt", "filter_cfg", "samples_per_gpu"}


def sections(value: Any) -> Iterator[Any]:
    """Every dict in a config value, parents first."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, (list, tuple)) else ():
        yield from sections(item)


def dataset_of(cfg: Any, split: str) -> Any:
    loader = cfg.get(f"{split}_dataloader") or {}
    return loader.get("dataset") or (cfg.get("data") or {}).get(split)


def sources(cfg: Any, split: str) -> list[Any]:
    return [one for one in sections(dataset_of(cfg, split)) if "ann_file" in one and "type" in one]


def available(cfg: Any) -> dict[str, str]:
    return {s: OWN if all(map(_on_disk, sources(cfg, s))) else SYNTHETIC for s in SPLITS}


def _on_disk(source: Any) -> bool:
    files = source["ann_file"] if isinstance(source["ann_file"], list) else [source["ann_file"]]
    root = source.get("data_root") or ""
    # Repositories often ship their annotations, and not the images.
    images = source.get("img_prefix") or (source.get("data_prefix") or {}).get("img") or []
    folders = [images] if isinstance(images, str) else filter(None, images)
    return all(path and Path(root, path).exists() for path in (*files, *folders))


def redirect(cfg: Any, plan: dict[str, str], folder: Path) -> None:
    for split in (split for split in SPLITS if plan[split] != OWN):
        for source in sources(cfg, split):
            kind = _dataset_class(source["type"])
            names = _class_names(source, kind)
            synthetic.write(folder, names[: _labels_in_use(cfg)])
            native = hasattr(kind, "METAINFO") if kind else "data_prefix" in source
            if plan[split] == STAND_IN:
                kind = _dataset_class("CocoDataset")
                _stand_in(source, names, native, kind)
            _point(source, {base.__name__ for base in getattr(kind, "__mro__", ())}, native, folder)
        for evaluator in sections(cfg.get(f"{split}_evaluator")):
            if evaluator.get("ann_file"):
                evaluator["ann_file"] = str(folder / "coco.json")
        if plan[split] == STAND_IN and cfg.get(f"{split}_cfg") is not None and split != "train":
            cfg[f"{split}_evaluator"] = []


def _dataset_class(name: Any) -> Any:
    kinds, found = [Dataset], None
    for kind in kinds:
        kinds += kind.__subclasses__()
        if kind.__name__ == str(name).rpartition(".")[2]:
            found = kind
    return found


def _class_names(source: Any, kind: Any) -> list[str]:
    given = source.get("classes") or (source.get("metainfo") or {}).get("classes")
    if isinstance(given, str):
        given = Path(given).read_text().splitlines() if Path(given).is_file() else [given]
    own = getattr(kind, "METAINFO", {}).get("classes") or getattr(kind, "CLASSES", None)
    names = given or own or ["first", "second", "third"]
    return [names] if isinstance(names, str) else list(map(str, names))


def _labels_in_use(cfg: Any) -> int:
    """One less than the heads have, which may count the background."""
    counts = [one.get("num_classes") for one in sections(cfg.get("model"))]
    return max(1, min([4, *(count for count in counts if isinstance(count, int))]) - 1)


def _stand_in(source: Any, names: list[str], native: bool, coco: Any) -> None:
    for key in set(source) - _GENERAL:
        del source[key]
    source["type"] = "CocoDataset"
    if native:
        source["metainfo"] = dict(classes=tuple(names))
    elif hasattr(coco, "get_classes"):
        source["classes"] = tuple(names)


def _is_folder(annotations: Any) -> bool:
    """DOTA's layout, a file an image, is the only synthetic one with a folder of annotations."""
    return isinstance(annotations, str) and bool(annotations) and not Path(annotations).suffix


def _is_rotated_pickle(source: Any) -> bool:
    """CocoDataset cannot stand in for these, since its boxes have no angle."""
    steps = (str(one.get("type")) for one in sections(source.get("pipeline")))
    return str(source["ann_file"]).endswith(".pkl") and any("Rotated" in one for one in steps)


def _point(source: Any, lineage: set[str], native: bool, folder: Path) -> None:
    base = folder / "VOC2007"
    annotations, images = folder / "coco.json", f"{base}/JPEGImages/"
    prefix = dict(img=images, seg=f"{base}/masks/")
    if "XMLDataset" in lineage:
        annotations, images, prefix = base / "list.txt", f"{base}/", dict(sub_data_root=f"{base}/")
        for key in ("img_subdir", "ann_subdir"):
            source.pop(key, None)
    elif "CocoDataset" not in lineage and _is_folder(source["ann_file"]):
        annotations = base / "dota"
    elif "CocoDataset" not in lineage and _is_rotated_pickle(source):
        annotations = folder / "rotated.pkl"
    # A list stands for several datasets, which the other stack may spell one by one.
    files = source.get("ann_file")
    source["ann_file"] = (
        [str(annotations)] * len(files) if isinstance(files, list) else str(annotations)
    )
    if native:
        source["data_prefix"] = prefix
    else:
        source["img_prefix"] = images
    for key, path in (("seg_prefix", base / "masks"), ("proposal_file", folder / "proposals.pkl")):
        if source.get(key):
            source[key] = str(path)
