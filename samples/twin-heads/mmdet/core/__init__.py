from .hooks import DistOptimizerHook, EvalHook

__all__ = ["DistOptimizerHook", "EvalHook"]
