"""Lets stock mmdet 3's runner drive this package's own detectors, datasets and evaluation.

Batches keep their old form from the pipeline to the detector, so the numbers stay as they were.
"""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np
from mmdet.registry import DATASETS, METRICS, MODELS
from mmdet.structures import DetDataSample
from mmdet2.datasets.builder import build_dataset
from mmdet2.models.builder import DETECTORS
from mmengine import ConfigDict, DefaultScope, MMLogger
from mmengine.evaluator import BaseMetric
from torch.utils.data import Dataset

from .containers import collate, to_device
from .detector_adapter import DetectorAdapter, Nested, is_one_result
from .results import as_sample, by_class, encode_mask_results

# A metric is only told its dataset's metainfo, so datasets enter here under metainfo["source"].
LOADED: dict[str, Any] = {}


@DATASETS.register_module()
class ForkDataset(Dataset):
    """Builds the type ``dataset_type`` from the other options, or joins ``datasets``."""

    def __init__(self, dataset_type: str | None, **options: Any) -> None:
        settings = ConfigDict(options, type=dataset_type)
        with DefaultScope.overwrite_default_scope("mmengine"):
            self.dataset = build_dataset(settings if dataset_type else settings.datasets)
        self.metainfo = dict(classes=self.dataset.CLASSES, source=str(id(self)))
        LOADED[str(id(self))] = self.dataset

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> dict[str, Any]:
        sample = DetDataSample(metainfo=dict(fields=_Fields(self.dataset[index])))
        return dict(inputs=index, data_samples=sample)

    def get_data_info(self, index: int) -> dict[str, int]:
        """As much as it takes to batch wide images apart from tall ones."""
        return dict(width=2 * int(self.dataset.flag[index]), height=1)


class _Fields:
    """Hides a pipeline's result from mmengine, which would copy it and take it apart."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __deepcopy__(self, memo: Any) -> _Fields:
        return self


@MODELS.register_module()
class ForkDetector(DetectorAdapter):
    """Builds the type ``detector``. A part such as ``type='mmdet.CSPNeXt'`` is stock mmdet 3's."""

    def __init__(self, detector: str, **options: Any) -> None:
        super().__init__(detector, **{key: _with_stock(one) for key, one in options.items()})

    def forward(self, inputs: Any, data_samples: Any = None, mode: str = "tensor") -> Any:
        if mode == "tensor":
            return self.detector.forward_dummy(inputs)
        return super().forward(inputs, data_samples, mode)

    def loss(self, inputs: Any, samples: Sequence[Any]) -> dict[str, Any]:
        return self.detector.forward(**self._batch(samples))

    def predict(self, inputs: Any, samples: Sequence[Any], rescale: bool = True) -> list[Any]:
        for sample in samples:
            found = self.detector.forward(
                **self._batch([sample]), return_loss=False, rescale=rescale
            )
            sample.result = _Fields(found if is_one_result(found) else found[0])
        return list(samples)

    def _batch(self, samples: Sequence[Any]) -> dict[str, Any]:
        batch = collate([sample.fields.value for sample in samples], len(samples))
        return to_device(batch, next(self.parameters()).device)


DETECTORS.module_dict[ForkDetector.__name__] = Nested


def _with_stock(options: Any) -> Any:
    name = options.get("type") if isinstance(options, dict) else None
    if not (isinstance(name, str) and name.startswith("mmdet.")):
        return options
    stock = MODELS.get(name)

    def build(part: Any, *arguments: Any, **settings: Any) -> None:
        with DefaultScope.overwrite_default_scope("mmdet"):
            stock.__init__(part, *arguments, **settings)

    def init_weights(part: Any, pretrained: str | None = None) -> None:
        """Early detectors pass their ``pretrained``."""
        if pretrained:
            part.init_cfg = dict(type="Pretrained", checkpoint=pretrained)
        stock.init_weights(part)

    methods = dict(__init__=build, init_weights=init_weights)
    return dict(options, type=type(stock.__name__, (stock,), methods))


@METRICS.register_module()
class ForkMetric(BaseMetric):
    """Calls ``evaluate`` of the dataset under test, with these options."""

    default_prefix = ""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            if "result" in sample:
                self.results.append(_encoded(sample["result"].value))
            else:  # from a model of mmdet 3
                count = len(self.dataset_meta["classes"])
                self.results.append(by_class(as_sample(sample), count, encode=True))

    def compute_metrics(self, results: list[Any]) -> dict[str, Any]:
        dataset = LOADED[self.dataset_meta["source"]]
        return dataset.evaluate(results, logger=MMLogger.get_current_instance(), **self.options)


def _encoded(result: Any) -> Any:
    """From 2.0 on, the test loop made run lengths of masks."""
    if not isinstance(result, tuple):
        return result
    masks = result[1][0] if isinstance(result[1], tuple) else result[1]
    are_arrays = any(isinstance(mask, np.ndarray) for one in masks for mask in one)
    return (result[0], encode_mask_results(result[1])) if are_arrays else result
