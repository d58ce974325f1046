data_root = 'data/'
classes = ('cat', 'dog')
img_norm_cfg = dict(mean=[120, 100, 80], std=[60, 50, 40], to_rgb=True)
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    # Short sides from 60 to 90 pixels.
    dict(type='Resize', img_scale=[(160, 60), (160, 90)]),
    dict(type='RandomFlip', flip_ratio=0.5),
    dict(type='Normalize', **img_norm_cfg),
    dict(type='Pad', size_divisor=32),
    dict(type='DefaultFormatBundle'),
    dict(type='Collect', keys=['img', 'gt_bboxes', 'gt_labels']),
]
test_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(
        type='MultiScaleFlipAug',
        img_scale=(160, 90),
        flip=False,
        transforms=[
            dict(type='Resize'),
            dict(type='RandomFlip'),
            dict(type='Normalize', **img_norm_cfg),
            dict(type='Pad', size_divisor=32),
            dict(type='ImageToTensor', keys=['img']),
            dict(type='Collect', keys=['img']),
        ]),
]
validation = dict(
    type='CocoDataset',
    classes=classes,
    ann_file=data_root + 'pets.json',
    img_prefix=data_root + 'images/',
    pipeline=test_pipeline)
data = dict(
    samples_per_gpu=2,  # per device
    workers_per_gpu=0,
    train=dict(
        type='CocoDataset',
        classes=classes,
        ann_file=data_root + 'pets.json',
        img_prefix=data_root + 'images/',
        pipeline=train_pipeline),
    val=validation,
    test=validation)
evaluation = dict(interval=1, metric='bbox', save_best='bbox_mAP')
