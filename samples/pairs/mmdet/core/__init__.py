import torch
import torch.distributed as dist
from mmcv.parallel import collate, scatter
from mmcv.runner import Hook, OptimizerHook

from mmdet.datasets import build_dataset


def allreduce_grads(parameters):
    for parameter in parameters:
        if parameter.grad is not None:
            dist.all_reduce(parameter.grad.data.div_(dist.get_world_size()))


class DistOptimizerHook(OptimizerHook):

    def __init__(self, grad_clip=None):
        self.grad_clip = grad_clip

    def after_train_iter(self, runner):
        runner.optimizer.zero_grad()
        runner.outputs['loss'].backward()
        allreduce_grads(runner.model.parameters())
        if self.grad_clip is not None:
            self.clip_grads(runner.model.parameters())
        runner.optimizer.step()


class DistEvalHook(Hook):

    def __init__(self, dataset):
        self.dataset = build_dataset(dataset)

    def after_train_epoch(self, runner):
        runner.model.eval()
        data = collate([self.dataset[runner.rank]], samples_per_gpu=1)
        data = scatter(data, [torch.cuda.current_device()])[0]
        with torch.no_grad():
            scores = runner.model(return_loss=False, rescale=True, **data)
        runner.log_buffer.output['best_score'] = float(scores.max())
        runner.log_buffer.ready = True
