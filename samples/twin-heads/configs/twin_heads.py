# model settings
model = dict(
    type="TwinRCNN",
    backbone=dict(type="SmallNet", channels=8),
    bbox_head=dict(type="TwinHead", in_channels=8, num_classes=3),
)
train_cfg = dict(pos_iou_thr=0.3)
test_cfg = dict(score_thr=0.05, nms=dict(iou_thr=0.5))
# dataset settings
data = dict(
    imgs_per_gpu=1,
    workers_per_gpu=0,
    train=dict(type="SquaresDataset", size=4),
    val=dict(type="SquaresDataset", size=2),
    test=dict(type="SquaresDataset", size=2),
)
evaluation = dict(interval=1)
# optimizer
optimizer = dict(type="SGD", lr=0.02, momentum=0.9, weight_decay=0.0001)
optimizer_config = dict(grad_clip=dict(max_norm=35, norm_type=2))
# learning policy
lr_config = dict(policy="step", warmup="linear", warmup_iters=3, warmup_ratio=1.0 / 3, step=[1])
checkpoint_config = dict(interval=1)
log_config = dict(interval=1, hooks=[dict(type="TextLoggerHook")])
# runtime settings
total_epochs = 2
dist_params = dict(backend="nccl")
log_level = "INFO"
work_dir = "./work_dirs/twin_heads"
load_from = None
resume_from = None
workflow = [("train", 1)]
