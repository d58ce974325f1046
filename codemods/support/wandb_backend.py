"""mmengine's W&B backend uploads the project's code, which mmcv's hook did not."""

from typing import Any

from mmengine import visualization
from mmengine.registry import VISBACKENDS


@VISBACKENDS.register_module(force=True)
class WandbVisBackend(visualization.WandbVisBackend):
    def add_config(self, config: Any, **kwargs: Any) -> None:
        self.experiment.config.update(config.to_dict(), allow_val_change=True)
