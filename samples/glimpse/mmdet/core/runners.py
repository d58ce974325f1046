import torch
from mmcv.runner import RUNNERS, EpochBasedRunner


@RUNNERS.register_module()
class EpochBasedRunnerAmp(EpochBasedRunner):

    def save_checkpoint(self, out_dir, *args, **kwargs):
        from apex import amp
        super().save_checkpoint(out_dir, *args, **kwargs)
        torch.save(amp.state_dict(), f'{out_dir}/amp.pth')


@RUNNERS.register_module()
class TwoViewRunner(EpochBasedRunner):
    """Dims every other batch."""

    def __init__(self, *args, dimming=0.5, **kwargs):
        super().__init__(*args, **kwargs)
        self.dimming = dimming

    def run_iter(self, data_batch, train_mode, **kwargs):
        if self.inner_iter % 2:
            data_batch['img'].data[0].mul_(self.dimming)
        super().run_iter(data_batch, train_mode, **kwargs)
