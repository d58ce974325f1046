from codemods.to_3.old_spellings import NORMALISER, drop_old_spellings
from migrate.api import Context, Example, PythonCodemod, PythonFile, Shape


class OldSpellings(PythonCodemod):
    """Remove the code with which a fork accepted older spellings of its config keys.

    It filled in `runner` from `total_epochs`, `samples_per_gpu` from `imgs_per_gpu` and so on.
    The configs have neither spelling now.
    """

    id = "fork-old-spellings"
    version = "3.0"
    shapes = (Shape.FORK,)
    triggers = (NORMALISER, "runner", "total_epochs", "imgs_per_gpu")
    examples = (
        Example(
            """
            def train_detector(cfg):
                cfg = compat_cfg(cfg)
                kind = 'Epoch' if 'runner' not in cfg else cfg.runner.type
                if 'runner' not in cfg:
                    cfg.runner = dict(max_epochs=cfg.total_epochs)
                else:
                    if 'total_epochs' in cfg:
                        assert cfg.total_epochs == cfg.runner.max_epochs
                return kind
            """,
            """
            def train_detector(cfg):
                kind = cfg.runner.type
                return kind
            """,
        ),
        Example("if 'momentum' in cfg:\n    print(cfg.momentum)\n"),
    )

    def run(self, context: Context) -> None:
        # Dropping one branch can lay bare another.
        for _ in range(2):
            super().run(context)

    def visit(self, file: PythonFile, context: Context) -> None:
        drop_old_spellings(file, context)
