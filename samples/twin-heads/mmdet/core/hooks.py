from mmcv.runner import Hook, OptimizerHook


class DistOptimizerHook(OptimizerHook):
    def __init__(self, grad_clip=None):
        self.grad_clip = grad_clip

    def after_train_iter(self, runner):
        runner.optimizer.zero_grad()
        runner.outputs["loss"].backward()
        if self.grad_clip is not None:
            self.clip_grads(runner.model.parameters())
        runner.optimizer.step()


class EvalHook(Hook):
    def __init__(self, dataloader, interval=1):
        self.dataloader, self.interval = dataloader, interval

    def after_train_epoch(self, runner):
        if not self.every_n_epochs(runner, self.interval):
            return
        from mmdet.apis import single_gpu_test

        results = single_gpu_test(runner.model, self.dataloader)
        runner.log_buffer.output.update(self.dataloader.dataset.evaluate(results))
        runner.log_buffer.ready = True
