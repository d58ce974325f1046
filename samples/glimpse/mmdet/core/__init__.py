from .hooks import (DistOptimizerHook, HalvingLrUpdaterHook,
                    SignOptimizerHook, SizeRampHook)
from .runners import EpochBasedRunnerAmp, TwoViewRunner

__all__ = [
    'DistOptimizerHook', 'EpochBasedRunnerAmp', 'HalvingLrUpdaterHook',
    'SignOptimizerHook', 'SizeRampHook', 'TwoViewRunner'
]
