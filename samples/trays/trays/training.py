from mmcv.runner import HOOKS, OPTIMIZER_BUILDERS, DefaultOptimizerConstructor, Hook


@OPTIMIZER_BUILDERS.register_module()
class SlowBackbone(DefaultOptimizerConstructor):

    def add_params(self, params, module):
        for name, part in module.named_children():
            factor = self.paramwise_cfg['factor'] if name == 'backbone' else 1
            if list(part.parameters()):
                params.append(dict(params=part.parameters(), lr=self.base_lr * factor))


@HOOKS.register_module()
class Journal(Hook):
    """Says what the run starts from, and the rates at the end of each epoch."""

    def before_run(self, runner):
        stem = runner.model.module.backbone.stages[0].weight
        print(f'journal: stem {float(stem.sum()):.4f}')

    def after_train_iter(self, runner):
        runner.log_buffer.output['step'] = runner.inner_iter
        if self.end_of_epoch(runner):
            rates = [group['lr'] for group in runner.optimizer.param_groups]
            print(f'journal: epoch {runner.epoch} rates', *(f'{rate:.5f}' for rate in rates))
