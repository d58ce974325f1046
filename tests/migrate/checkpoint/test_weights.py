import pytest

from migrate.api import Weights
from migrate.checkpoint.listing import list_conversion
from migrate.checkpoint.worker.weights import Refusal


def weights_of(names, wanted=(), release=(1, 2, 0)):
    return Weights({name: name for name in names}, dict.fromkeys(wanted), release)


def test_names_that_the_model_knows_are_neither_renamed_nor_dropped():
    weights = weights_of(["head.a", "head.b", "head.c"], wanted=["head.a"])
    weights.drop(r"\.[ac]$", "unused")
    weights.rename(r"^head\.", "roi.")
    assert weights.tensors == {"head.a": "head.a", "roi.b": "head.b"}


def test_a_tensor_renamed_twice_is_listed_once():
    weights = weights_of(["a.weight"])
    weights.rename("^a", "b")
    weights.rename("^b", "c")
    assert [(one["old"], one["new"]) for one in weights.changes] == [("a.weight", "c.weight")]


def test_a_rename_never_overwrites_a_tensor():
    with pytest.raises(Refusal, match=r"both module\.a and a"):
        weights_of(["module.a", "a"]).rename(r"^module\.", "")


def test_only_an_undated_checkpoint_is_asked_for_its_release():
    weights_of([]).require_release("the order")
    with pytest.raises(Refusal, match=r"decides the order.*--from"):
        weights_of([], release=None).require_release("the order")


def test_the_listing_keeps_an_index_that_tells_parts_apart():
    weights = weights_of([f"layers.{n}.parts.{k}.weight" for n in range(2) for k in range(2)])
    weights.rename(r"parts\.0", "first")
    record = dict.fromkeys(("from", "to", "model", "tensors", "classes"), "")
    lines = list_conversion(record | {"changes": weights.changes, "warnings": []}, "new.pth")
    assert "  layers.*.parts.0 -> layers.*.first (2)" in lines


def test_the_listing_has_one_line_for_a_part_that_moved():
    names = [f"bbox_head.{n}.fc_cls.{part}" for n in range(3) for part in ("weight", "bias")]
    weights = weights_of([*names, "ema_x"])
    weights.rename("^bbox_head", "roi_head.bbox_head")
    weights.reshape("roi_head.bbox_head.0.fc_cls.bias", None, "background moved")
    weights.drop("^ema_", "a copy")
    record = {"from": "1.2.0", "to": "3.3.0", "model": "CascadeRCNN", "tensors": 6}
    record |= {"classes": ["table"], "changes": weights.changes, "warnings": ["look"]}
    assert [line for line in list_conversion(record, "new.pth") if line] == [
        "CascadeRCNN: from mmdet 1.2.0 to mmdet 3.3.0",
        "Renamed (6)",
        "  bbox_head -> roi_head.bbox_head (6)",
        "Reshaped (1)",
        "  roi_head.bbox_head.*.fc_cls: background moved",
        "Dropped (1)",
        "  ema_x: a copy",
        "Wrote new.pth: its 6 tensors load strictly into the model; 1 class name kept.",
        "Review: look",
    ]
