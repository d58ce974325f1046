_base_ = './plain.py'
custom_imports = dict(imports=['sharp.backbone', 'sharp.head'])
model = dict(bbox_head=dict(type='SharpHead', margin=3))
custom_hooks = [dict(type='Cooling')]
