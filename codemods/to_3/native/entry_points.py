"""Methods that 3.x calls, and whose work the caller did in 2.x."""

import ast
from collections.abc import Iterator

from codemods.to_3.native.parts import Part, Parts, stock_member
from codemods.to_3.native.protocols import Kind
from migrate.api import PythonFile, last_name

_PROPOSING = '''
def loss_and_predict(self, x, batch_data_samples, proposal_cfg=None):
    """Compute the losses, and make proposals."""
    return self.loss(x, batch_data_samples, proposal_cfg=proposal_cfg)
'''
_BOX_LOSS = '''
def loss_and_target(self, cls_score, bbox_pred, rois, sampling_results,
                    rcnn_train_cfg):
    """Compute the targets of the sampled boxes, and their losses."""
    targets = self.get_targets(sampling_results, rcnn_train_cfg)
    losses = self.loss(cls_score, bbox_pred, rois, *targets)
    return dict(loss_bbox=losses, bbox_targets=targets)
'''
_BOX_PREDICTION = '''
def predict_by_feat(self, rois, cls_scores, bbox_preds, batch_img_metas,
                    rcnn_test_cfg=None, rescale=False):
    """Turn the outputs for each image into its detections."""
    images = zip(rois, cls_scores, bbox_preds, batch_img_metas)
    return [
        self._predict_by_feat_single(*image, rescale, rcnn_test_cfg)
        for image in images
    ]
'''
_MASK_LOSS = '''
def loss_and_target(self, mask_preds, sampling_results, batch_gt_instances,
                    rcnn_train_cfg):
    """Compute the targets of the positive boxes, and their loss."""
    targets = self.get_targets(sampling_results, batch_gt_instances, rcnn_train_cfg)
    labels = torch.cat([res.pos_gt_labels for res in sampling_results])
    losses = self.loss(mask_preds, targets, labels)
    return dict(loss_mask=losses, mask_targets=targets)
'''
_MASK_PREDICTION = '''
def predict_by_feat(self, mask_preds, results_list, batch_img_metas,
                    rcnn_test_cfg, rescale=False):
    """Add masks to the detections of each image."""
    for preds, results, meta in zip(mask_preds, results_list, batch_img_metas):
        shape = meta['ori_shape']
        scale = np.float32(np.tile(meta['scale_factor'], 2))
        masks = torch.zeros(len(results), *shape, dtype=torch.bool)
        if len(results):
            by_class = self.get_seg_masks(
                preds, results.bboxes, results.labels, rcnn_test_cfg,
                shape, scale, rescale)
            masks = [by_class[label].pop(0) for label in results.labels]
            masks = torch.stack([torch.as_tensor(one) for one in masks])
        results.masks = masks
        if rescale:
            results.bboxes = results.bboxes / results.bboxes.new_tensor(scale)
    return results_list
'''


def add_entry_points(file: PythonFile, parts: Parts) -> None:
    for part, node in parts.in_file(file):
        for code in _lacking(part):
            if part.kind is Kind.MASK:
                file.require("torch")
            if code is _MASK_PREDICTION:
                code = code.replace("np.", f"{file.require_module('numpy', 'np')}.")
            file.insert_after(node.body[-1], code)
        first = next((one for one in node.body if isinstance(one, ast.FunctionDef)), None)
        if first and _BOX_PREDICTION in _lacking(part):
            file.insert_before(first, "predict_box_type = 'hbox'\n\n")
        if first and _lacks_class_loss(parts, part):
            file.insert_before(first, "loss_cls = None  # prediction looks at it\n\n")


def _lacks_class_loss(parts: Parts, part: Part) -> bool:
    """It computes that loss without a module, as SSD does, and predicts with stock code."""
    family = [one for one in parts if one.own.descends_from(part.own)]
    if any(one.defined & {"loss_cls", "get_bboxes", "_get_bboxes_single"} for one in family):
        return False
    calls = part.own.info.file.calls_named("super", within=part.own.node)
    skipped = {last_name(one.args[0]) for one in calls if one.args}
    return "mmdet.SSDHead" in part.stock("v2") or "AnchorHead" in skipped


def _lacking(part: Part) -> Iterator[str]:
    methods = part.own.info.methods
    if part.is_rpn and "forward_train" in methods:
        yield _PROPOSING
    if part.kind is Kind.BOX and not stock_member("v3", part.stock("v3"), "predict_by_feat"):
        yield from [_BOX_LOSS] if "loss" in methods else []
        yield from [_BOX_PREDICTION] if "get_bboxes" in methods else []
    if part.kind is Kind.MASK and "loss" in methods:
        yield _MASK_LOSS
    if part.kind is Kind.MASK and "get_seg_masks" in methods:
        yield _MASK_PREDICTION
