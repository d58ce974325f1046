_base_ = './retina_pets.py'

# A smoke run, counted in iterations.
steps = 3
optimizer = dict(_delete_=True, type='AdamW', lr=0.001)
optimizer_config = dict(grad_clip=None)
lr_config = dict(_delete_=True, policy='CosineAnnealing', min_lr_ratio=0.1)
runner = dict(_delete_=True, type='IterBasedRunner', max_iters=steps)
evaluation = dict(interval=steps)
checkpoint_config = dict(interval=steps)
