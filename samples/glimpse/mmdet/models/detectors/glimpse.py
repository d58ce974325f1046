from mmcv.runner import BaseModule, auto_fp16

from ..builder import MODELS


@MODELS.register_module()
class Glimpse(BaseModule):

    def __init__(self, backbone, bbox_head, train_cfg=None, test_cfg=None):
        super().__init__()
        self.fp16_enabled = False
        self.backbone = MODELS.build(backbone)
        self.bbox_head = MODELS.build(bbox_head)
        self.test_cfg = test_cfg
        self.size_weight = 1.0

    @auto_fp16(apply_to=('img', ))
    def forward(self, img, img_metas, return_loss=True, **kwargs):
        if return_loss:
            return self.forward_train(img, img_metas, **kwargs)
        return self.forward_test(img, img_metas)

    def forward_train(self, img, img_metas, gt_bboxes):
        return self.bbox_head.loss(self.backbone(img), gt_bboxes)

    def forward_test(self, img, img_metas):
        assert len(img) == len(img_metas)
        return [
            self.bbox_head.get_bboxes(one[None], self.test_cfg)
            for one in self.backbone(img)
        ]

    def train_step(self, data, optimizer):
        losses = self(**data)
        loss = losses['loss_cls'] + self.size_weight * losses['loss_size']
        log_vars = {name: value.item() for name, value in losses.items()}
        log_vars['loss'] = loss.item()
        return dict(
            loss=loss, log_vars=log_vars, num_samples=len(data['img_metas']))

    def val_step(self, data, optimizer=None):
        return self.train_step(data, optimizer)
