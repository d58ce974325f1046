_base_ = './glimpse_3e.py'

lr_config = dict(
    _delete_=True, policy='Halving', warmup='exp', warmup_iters=3)
optimizer_config = dict(type='SignOptimizerHook', length=0.1, grad_clip=None)
runner = dict(type='TwoViewRunner', dimming=0.25, max_epochs=2)
workflow = [('train', 2), ('val', 1)]
