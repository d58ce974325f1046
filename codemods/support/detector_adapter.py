"""Runs a detector that is written for mmdet 2.x under mmdet 3's runner, data and metrics."""

from __future__ import annotations

from typing import Any, Sequence

import torch
from mmdet.registry import MODELS, TASK_UTILS
from mmdet2.models import build_detector
from mmdet2.models.builder import DETECTORS
from mmengine import ConfigDict, DefaultScope
from mmengine.model import BaseModel, BaseModule

from .fp16 import wrap_fp16_model
from .results import add_result
from .samples import batch_field, image_metas

ADAPTER_OPTIONS = ("data_preprocessor", "fields", "test_fields")
LIBRARIES = ("mmdet", "mmcv", "mmengine", "torch")


@MODELS.register_module()
class DetectorAdapter(BaseModel):
    """Builds the type ``detector`` from the other options, with the carried 2.x classes.

    ``fields`` and ``test_fields`` are the arguments that it gets besides images and metas. The
    adapter and the detector share one ``__dict__``: parameters keep their names, so old
    checkpoints load, and what a hook sets on the model is seen by the detector.
    """

    def __init__(
        self,
        detector: str,
        data_preprocessor: Any = None,
        fields: Sequence[str] = ("gt_bboxes", "gt_labels"),
        test_fields: Sequence[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(data_preprocessor)
        preprocessor: Any = self._modules["data_preprocessor"]
        # Under the scope "mmdet", mmcv's builders would pick 3.x classes of the same names.
        with DefaultScope.overwrite_default_scope("mmengine"):
            built = build_detector(ConfigDict(_with_own_classes(dict(options, type=detector))))
        self.__dict__ = built.__dict__
        self.data_preprocessor = preprocessor
        self._detector_class = type(built)
        self._fields, self._test_fields = tuple(fields), tuple(test_fields)
        if not isinstance(built, BaseModule):
            # Before 2.12 the constructor did it.
            self._is_init = True

    @property
    def detector(self) -> Any:
        detector = object.__new__(self.__dict__["_detector_class"])
        detector.__dict__ = self.__dict__
        return detector

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_detector_class" not in self.__dict__:
            return super().__getattr__(name)
        return getattr(self.detector, name)

    def init_weights(self) -> None:
        if not self._is_init:
            self.detector.init_weights()
            self._is_init = True

    def train(self, mode: bool = True) -> DetectorAdapter:
        self.detector.train(mode)
        return self

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self.detector._load_from_state_dict(*args, **kwargs)

    def forward(self, inputs: Any, data_samples: Any = None, mode: str = "tensor") -> Any:
        if torch.is_autocast_enabled() and not getattr(self, "fp16_enabled", True):
            wrap_fp16_model(self)
        if mode == "loss":
            return self.loss(inputs, data_samples)
        if mode == "predict":
            return self.predict(inputs, data_samples)
        return self.detector.forward_dummy(inputs)

    def loss(self, inputs: Any, samples: Sequence[Any]) -> dict[str, Any]:
        fields = {name: batch_field(samples, name, inputs.device) for name in self._fields}
        given = {name: value for name, value in fields.items() if value is not None}
        return self.detector.forward(inputs, self._metas(inputs, samples), **given)

    def predict(self, inputs: Any, samples: Sequence[Any], rescale: bool = True) -> list[Any]:
        # Test arguments were lists, with an item for each augmentation.
        fields = {name: [batch_field(samples, name, inputs.device)] for name in self._test_fields}
        options = dict(fields, return_loss=False, rescale=rescale)
        results = self.detector.forward([inputs], [self._metas(inputs, samples)], **options)
        if len(samples) == 1 and is_one_result(results):
            results = [results]
        return [add_result(sample, result) for sample, result in zip(samples, results)]

    def _metas(self, inputs: Any, samples: Sequence[Any]) -> list[dict[str, Any]]:
        preprocessor = self.data_preprocessor
        norm = dict(to_rgb=getattr(preprocessor, "_channel_conversion", False))
        for key in ("mean", "std"):
            if hasattr(preprocessor, key):
                norm[key] = getattr(preprocessor, key).flatten().cpu().numpy()
        return [{"img_norm_cfg": norm, **meta} for meta in image_metas(samples, inputs.shape[1])]


class Nested:
    """For 2.x code that builds a second model, such as a teacher, from a migrated config."""

    def __new__(cls, detector: str, **options: Any) -> Any:
        own = {key: options[key] for key in options.keys() - {*ADAPTER_OPTIONS}}
        return build_detector(ConfigDict(_with_own_classes(dict(own, type=detector))))


DETECTORS.module_dict[DetectorAdapter.__name__] = Nested


def is_one_result(results: Any) -> bool:
    """Early releases tested one image at a time, and gave its result bare."""
    return not isinstance(results, list) or len(results) != 1


def _with_own_classes(options: Any) -> Any:
    """The project's 3.x classes, such as a backbone, are in registries that 2.x does not see."""
    if isinstance(options, (list, tuple)):
        return type(options)(map(_with_own_classes, options))
    if not isinstance(options, dict):
        return options
    options = {key: _with_own_classes(value) for key, value in options.items()}
    for registry in (MODELS, TASK_UTILS):
        found = registry.module_dict.get(options.get("type"))
        if found and found.__module__.partition(".")[0] not in LIBRARIES:
            options["type"] = found
    return options
