from .hooks import (ClampOptimizerHook, DistOptimizerHook,
                    HalvingLrUpdaterHook, SignOptimizerHook, SizeRampHook)
from .runners import EpochBasedRunnerAmp, TwoViewRunner

__all__ = [
    'ClampOptimizerHook', 'DistOptimizerHook', 'EpochBasedRunnerAmp',
    'HalvingLrUpdaterHook', 'SignOptimizerHook', 'SizeRampHook',
    'TwoViewRunner'
]
