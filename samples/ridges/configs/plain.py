custom_imports = dict(imports=['ridges.backbone'])
model = dict(
    type='RetinaNet',
    backbone=dict(type='RidgeNet', width=8, decay=None),
    neck=dict(type='FPN', in_channels=[8, 8], out_channels=8, num_outs=2),
    bbox_head=dict(
        type='RetinaHead',
        num_classes=2,
        in_channels=8,
        feat_channels=8,
        stacked_convs=1,
        anchor_generator=dict(
            type='AnchorGenerator', scales=[4], ratios=[1.0], strides=[8, 16]),
        loss_cls=dict(type='FocalLoss', use_sigmoid=True),
        loss_bbox=dict(type='L1Loss')),
    train_cfg=dict(
        assigner=dict(type='MaxIoUAssigner', pos_iou_thr=0.5, neg_iou_thr=0.4),
        allowed_border=-1,
        pos_weight=-1,
        debug=False),
    test_cfg=dict(
        nms_pre=100,
        score_thr=0.0,
        max_per_img=10,
        nms=dict(type='nms', iou_threshold=0.5)))

img_norm_cfg = dict(mean=[60, 50, 40], std=[50, 40, 30], to_rgb=True)
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    dict(type='Resize', img_scale=(120, 72), keep_ratio=True),
    dict(type='RandomFlip', flip_ratio=0.0),
    dict(type='Normalize', **img_norm_cfg),
    dict(type='Pad', size_divisor=16),
    dict(type='DefaultFormatBundle'),
    dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels']),
]
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(
        type='MultiScaleFlipAug',
        img_scale=(120, 72),
        flip=False,
        transforms=[
            dict(type='Resize', keep_ratio=True),
            dict(type='RandomFlip'),
            dict(type='Normalize', **img_norm_cfg),
            dict(type='Pad', size_divisor=16),
            dict(type='ImageToTensor', keys=['img']),
            dict(type='Collect', keys=['img']),
        ]),
]
parts = dict(
    type='CocoDataset',
    classes=('bolt', 'nut'),
    ann_file='data/parts.json',
    img_prefix='data/')
data = dict(
    samples_per_gpu=2,
    workers_per_gpu=0,
    train=dict(**parts, pipeline=train_pipeline),
    val=dict(**parts, pipeline=test_pipeline),
    test=dict(**parts, pipeline=test_pipeline))
evaluation = dict(interval=6, metric='bbox')

optimizer = dict(type='SGD', lr=0.005, momentum=0.9)
optimizer_config = dict(grad_clip=None)
lr_config = dict(policy='step', step=[5])
runner = dict(type='EpochBasedRunner', max_epochs=6)
checkpoint_config = dict(interval=6)
log_config = dict(interval=1, hooks=[dict(type='TextLoggerHook')])
dist_params = dict(backend='nccl')
log_level = 'INFO'
work_dir = 'work'
load_from = None
resume_from = None
workflow = [('train', 1)]
