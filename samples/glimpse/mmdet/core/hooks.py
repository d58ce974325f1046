from mmcv.runner import HOOKS, Hook, LrUpdaterHook, OptimizerHook


@HOOKS.register_module()
class SizeRampHook(Hook):
    """Brings the size loss in gradually, and logs the gradient of its bias."""

    def __init__(self, steps):
        self.steps = steps

    def before_train_iter(self, runner):
        runner.model.module.size_weight = min(1, (runner.iter + 1) / self.steps)

    def after_train_iter(self, runner):
        gradient = runner.model.module.bbox_head.size.bias.grad
        runner.log_buffer.update(
            dict(size_grad=gradient.item()), runner.outputs['num_samples'])


@HOOKS.register_module()
class HalvingLrUpdaterHook(LrUpdaterHook):

    def get_lr(self, runner, base_lr):
        return base_lr / 2**runner.epoch


@HOOKS.register_module()
class SignOptimizerHook(OptimizerHook):
    """Steps along the sign of the gradient."""

    def __init__(self, length, grad_clip=None):
        super().__init__(grad_clip)
        self.length = length

    def after_train_iter(self, runner):
        runner.optimizer.zero_grad()
        runner.outputs['loss'].backward()
        for parameter in runner.model.parameters():
            if parameter.grad is not None:
                parameter.grad.sign_().mul_(self.length)
        runner.optimizer.step()


@HOOKS.register_module()
class ClampOptimizerHook(OptimizerHook):

    def clip_grads(self, params):
        for parameter in params:
            if parameter.grad is not None:
                parameter.grad.clamp_(**self.grad_clip)


@HOOKS.register_module()
class DistOptimizerHook(OptimizerHook):
    """Adds up gradients over some steps, with apex if asked."""

    def __init__(self, update_interval=1, grad_clip=None, use_fp16=False):
        super().__init__(grad_clip)
        self.update_interval = update_interval
        self.use_fp16 = use_fp16

    def before_train_iter(self, runner):
        if runner.iter % self.update_interval == 0:
            runner.optimizer.zero_grad()

    def after_train_iter(self, runner):
        loss = runner.outputs['loss'] / self.update_interval
        if self.use_fp16:
            from apex import amp
            with amp.scale_loss(loss, runner.optimizer) as scaled:
                scaled.backward()
        else:
            loss.backward()
        if self.every_n_iters(runner, self.update_interval):
            if self.grad_clip:
                self.clip_grads(runner.model.parameters())
            runner.optimizer.step()
