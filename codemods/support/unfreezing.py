"""An optimizer for models that are unfrozen while they train."""

from __future__ import annotations

from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor


class AllParametersConstructor(DefaultOptimWrapperConstructor):
    """Also takes the frozen parameters, which mmengine leaves out under a ``paramwise_cfg``.

    As in mmcv, they get the optimizer's own rate and decay.
    """

    def add_params(self, params: list[Any], module: Any, prefix: str = "", **options: Any) -> None:
        super().add_params(params, module, prefix, **options)
        if not prefix:  # the whole model
            groups = {group["params"][0]: group for group in params}
            params[:] = [groups.get(one, dict(params=[one])) for one in module.parameters()]
