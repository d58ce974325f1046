from mmcv.runner import HOOKS, Hook, force_fp32
from mmdet.models import HEADS, RetinaHead


@HEADS.register_module()
class SharpHead(RetinaHead):
    """Divides its logits by a temperature, and keeps boxes inside a margin."""

    def __init__(self, margin, **kwargs):
        super().__init__(**kwargs)
        self.margin = margin
        self.temperature = 0.5

    @force_fp32(apply_to=('cls_scores', 'bbox_preds'))
    def loss(self, cls_scores, bbox_preds, gt_bboxes, gt_labels, img_metas, **kwargs):
        sharp = [score / self.temperature for score in cls_scores]
        losses = super().loss(sharp, bbox_preds, gt_bboxes, gt_labels, img_metas, **kwargs)
        height, width, _ = img_metas[-1]['pad_shape']
        return dict(losses, loss_size=cls_scores[0].mean()**2 * height / width)

    def _get_bboxes_single(self, cls_score_list, *args, **kwargs):
        sharp = [score / self.temperature for score in cls_score_list]
        boxes, labels = super()._get_bboxes_single(sharp, *args, **kwargs)
        boxes[:, :4].clamp_(min=self.margin)
        return boxes, labels


@HOOKS.register_module()
class Cooling(Hook):

    def after_train_epoch(self, runner):
        head = runner.model.module.bbox_head
        head.temperature /= 2
        print(f'cooled to {head.temperature}')
