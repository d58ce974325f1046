_base_ = ['_base_/squares.py', '_base_/schedule.py', '_base_/runtime.py']

model = dict(
    type='Glimpse',
    backbone=dict(type='Stem', channels=8),
    bbox_head=dict(type='CellHead', channels=8),
    test_cfg=dict(nms=dict(type='nms', iou_threshold=0.5), max_per_img=5))
