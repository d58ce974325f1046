_base_ = './glimpse_3e.py'

optimizer_config = dict(type='DistOptimizerHook', update_interval=2)
custom_hooks = [dict(type='EMAHook', momentum=0.1, warm_up=4)]
runner = dict(max_epochs=2)
