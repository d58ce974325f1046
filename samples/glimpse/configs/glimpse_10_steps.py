_base_ = './glimpse_3e.py'

runner = dict(_delete_=True, type='IterBasedRunner', max_iters=10)
lr_config = dict(step=[8])
checkpoint_config = dict(interval=4)
evaluation = dict(interval=5)
