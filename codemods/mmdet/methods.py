"""Methods and attributes that 2.x called on a project's classes, and 3.x does not."""

OLD_CALLS = {"forward_train", "simple_test", "simple_test_rpn", "get_bboxes", "aug_test"}
#: Losing these costs a tool, not the training or the test; the last check reports them.
SIDELINES = {"forward_dummy", "onnx_export", "show_result", "async_simple_test"}

_CUSTOM = {
    *("__init__", "load_annotations", "get_ann_info", "_filter_imgs", "pre_pipeline", "evaluate"),
    *("data_infos", "img_prefix", "seg_prefix", "filter_empty_gt", "format_results"),
}
#: The 2.x members that the support module's datasets of these names still call or offer.
SERVED = {
    "CustomDataset": _CUSTOM,
    "CocoDataset": _CUSTOM | {"_parse_ann_info", "img_ids", "coco"},
}

#: A hook's `before_run` now fires before weights are initialised or loaded; the others are gone.
RENAMED = {
    "before_run": "before_train",
    "before_epoch": "before_train_epoch",
    "after_epoch": "after_train_epoch",
    "before_iter": "before_train_iter",
    "after_iter": "after_train_iter",
}
