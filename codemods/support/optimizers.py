"""Optimizers with the parameter groups that existing checkpoints were saved with.

mmengine's constructor leaves frozen parameters out and ranks the decay rules differently, so its
optimizers cannot load an old optimizer state.
"""

from __future__ import annotations

import copy
from typing import Any, Mapping

import torch
from mmcv.ops import DeformConv2d, ModulatedDeformConv2d
from mmengine.registry import OPTIMIZERS as ENGINE_OPTIMIZERS
from torch.nn.modules.batchnorm import _NormBase

from .registry import Registry

OPTIMIZERS = Registry("optimizer", parent=ENGINE_OPTIMIZERS, scope=__name__.replace(".", "_"))
OPTIMIZER_BUILDERS = Registry("optimizer builder", scope="mmcv")
NORMS = (_NormBase, torch.nn.GroupNorm, torch.nn.LayerNorm)


@OPTIMIZER_BUILDERS.register_module()
class DefaultOptimizerConstructor:
    """Builds an optimizer with one group a parameter where ``paramwise_cfg`` is given."""

    def __init__(
        self, optimizer_cfg: dict[str, Any], paramwise_cfg: dict[str, Any] | None = None
    ) -> None:
        self.optimizer_cfg = optimizer_cfg
        self.paramwise_cfg = paramwise_cfg or {}
        self.base_lr: Any = optimizer_cfg.get("lr")
        self.base_wd: Any = optimizer_cfg.get("weight_decay")

    def __call__(self, model: torch.nn.Module) -> torch.optim.Optimizer:
        model = getattr(model, "module", model)
        params: Any = [] if self.paramwise_cfg else model.parameters()
        if self.paramwise_cfg:
            self.add_params(params, model)
        return OPTIMIZERS.build({**self.optimizer_cfg, "params": params})

    def add_params(
        self,
        params: list[dict[str, Any]],
        module: torch.nn.Module,
        prefix: str = "",
        is_dcn_module: bool | None = None,
    ) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            group: dict[str, Any] = {"params": [parameter]}
            if parameter.requires_grad:
                if self.paramwise_cfg.get("bypass_duplicate") and self._is_in(group, params):
                    continue
                rate, decay = self._multipliers(module, prefix, name, bool(is_dcn_module))
                if self.base_lr is not None:
                    group["lr"] = self.base_lr * rate
                if self.base_wd is not None:
                    group["weight_decay"] = self.base_wd * decay
            params.append(group)
        deformable = isinstance(module, (DeformConv2d, ModulatedDeformConv2d))
        for name, child in module.named_children():
            path = f"{prefix}.{name}" if prefix else name
            self.add_params(params, child, prefix=path, is_dcn_module=deformable)

    def _is_in(self, param_group: dict[str, Any], param_group_list: list[dict[str, Any]]) -> bool:
        wanted = set(param_group["params"])
        return any(wanted.intersection(group["params"]) for group in param_group_list)

    def _multipliers(
        self, module: torch.nn.Module, prefix: str, name: str, in_dcn: bool
    ) -> tuple[float, float]:
        """What one parameter's learning rate and weight decay are multiplied by."""
        custom = self.paramwise_cfg.get("custom_keys", {})
        matches = [key for key in custom if key in f"{prefix}.{name}"]
        if matches:
            rule = custom[min(matches, key=lambda key: (-len(key), key))]
            return rule.get("lr_mult", 1.0), rule.get("decay_mult", 1.0)
        is_conv = isinstance(module, torch.nn.Conv2d)
        rate = decay = ""
        if isinstance(module, NORMS):
            decay = "norm_decay_mult"
        elif name == "bias" and not in_dcn:
            rate, decay = "bias_lr_mult", "bias_decay_mult"
        if is_conv and module.groups == module.in_channels:
            decay = "dwconv_decay_mult"
        if is_conv and in_dcn and "conv_offset" in prefix:
            rate = "dcn_offset_lr_mult"
        return self.paramwise_cfg.get(rate, 1.0), self.paramwise_cfg.get(decay, 1.0)


def build_optimizer_constructor(cfg: dict[str, Any]) -> Any:
    return OPTIMIZER_BUILDERS.build(cfg)


def build_optimizer(model: torch.nn.Module, cfg: Mapping[str, Any]) -> torch.optim.Optimizer:
    options = copy.deepcopy(dict(cfg))
    kind = options.pop("constructor", "DefaultOptimizerConstructor")
    rules = options.pop("paramwise_cfg", None)
    constructor = dict(type=kind, optimizer_cfg=options, paramwise_cfg=rules)
    return build_optimizer_constructor(constructor)(model)
