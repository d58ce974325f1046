_base_ = './glimpse_3e.py'

optimizer_config = dict(
    _delete_=True, type='ClampOptimizerHook', grad_clip=dict(min=-0.1, max=0.1))
