_base_ = './glimpse_3e.py'

runner = dict(type='EpochBasedRunnerAmp')
optimizer_config = dict(
    type='DistOptimizerHook', update_interval=2, use_fp16=True)
