# model settings
model = dict(type='PairDetector', channels=8)
train_cfg = dict(gamma=2.0)
test_cfg = dict(score_thr=0.5)
# dataset settings
data = dict(
    imgs_per_gpu=2,
    workers_per_gpu=0,
    train=dict(type='PairsDataset', size=8),
    val=dict(type='PairsDataset', size=2, test_mode=True))
# optimizer
optimizer = dict(type='SGD', lr=0.02, momentum=0.9, weight_decay=0.0001)
optimizer_config = dict(grad_clip=dict(max_norm=35, norm_type=2))
# learning policy
lr_config = dict(policy='cosine', target_lr=0.002)
checkpoint_config = dict(interval=1)
log_config = dict(interval=1, hooks=[dict(type='TextLoggerHook')])
# runtime settings
total_epochs = 2
dist_params = dict(backend='nccl')
log_level = 'INFO'
work_dir = './work_dirs/pairs'
freeze_backbone = True
load_from = None
resume_from = None
workflow = [('train', 1)]
