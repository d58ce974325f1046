from codemods.mmdet.moved_keys import MOVED, REPLACED
from codemods.shared.own_code import OwnCodeCodemod
from codemods.to_3.config_reads import follow_moved_keys
from migrate.api import Context, Example, PythonFile, Safety, Shape


class ConfigReads(OwnCodeCodemod):
    """Make a fork's code read its training settings from mmengine's config keys.

    A key that moved is read at its new path. Code that takes a whole section which was split up,
    such as `evaluation`, gets it from a small function in the support module `settings`.
    Overrides from `--cfg-options` follow keys that moved, and are refused for the others.
    """

    id = "fork-config-reads"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = (*MOVED, *REPLACED, "merge_from_dict", "build_detector", "build_model")
    examples = (
        Example(
            """
            def main(cfg):
                cfg.optimizer['lr'] *= 2
                size = cfg.data.test.pop('samples_per_gpu', 1)
                dataset = build_dataset(cfg.data.test)
                load(dataset, size, cfg.data.workers_per_gpu)
                build_detector(cfg.model, test_cfg=cfg.get('test_cfg'))
                dataset.evaluate(**cfg.get('evaluation', {}))
            """,
            """
            from mmdet.compat.settings import evaluation_options


            def main(cfg):
                cfg.optim_wrapper.optimizer['lr'] *= 2
                size = cfg.test_dataloader.get('batch_size', 1)
                dataset = build_dataset(cfg.test_dataloader.dataset)
                load(dataset, size, cfg.test_dataloader.num_workers)
                build_detector(cfg.model)
                dataset.evaluate(**evaluation_options(cfg))
            """,
        ),
        Example(
            """
            import importlib

            found = importlib.import_module('small')
            print(found.data['train'], found.optimizer)
            print(getattr(found, 'dist_params', None))
            """,
            """
            import importlib

            found = importlib.import_module('small')
            print(found.train_dataloader['dataset'], found.optim_wrapper['optimizer'])
            print(vars(found).get('env_cfg', {}).get('dist_cfg', None))
            """,
        ),
        Example("def stretch(cfg):\n    cfg.lr_config.step = [16]\n", findings=(Safety.MANUAL,)),
        Example("def main(args, weight):\n    return args.optimizer, weight.data.abs()\n"),
        Example("def build(cfg):\n    return cfg.get('fp16')\n", path="mmdet/models/builder.py"),
    )

    def visit(self, file: PythonFile, context: Context) -> None:
        follow_moved_keys(file, context)
