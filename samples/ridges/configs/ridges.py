_base_ = './plain.py'
model = dict(backbone=dict(decay=0.5))
