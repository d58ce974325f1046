"""Base classes for hooks that score the model with the dataset's own ``evaluate``."""

from __future__ import annotations

import operator
from pathlib import Path
from typing import Any, Callable, Sequence

import torch
from mmengine.dist import broadcast, collect_results

from .hooks import Hook

HIGHER_IS_BETTER = ("acc", "top", "AR@", "auc", "precision", "mAP", "mDice", "mIoU")


def single_gpu_test(model: Any, data_loader: Any) -> list[Any]:
    model.eval()
    with torch.no_grad():
        return [result for batch in data_loader for result in model(return_loss=False, **batch)]


def multi_gpu_test(
    model: Any, data_loader: Any, tmpdir: str | None = None, gpu_collect: bool = False
) -> Any:
    share, size = single_gpu_test(model, data_loader), len(data_loader.dataset)
    if gpu_collect:
        return collect_results(share, size, "gpu")
    return collect_results(share, size, "cpu", tmpdir)


class EvalHook(Hook):
    """Evaluates every ``interval`` epochs or steps from ``start``, and keeps the best weights."""

    def __init__(
        self,
        dataloader: Any,
        start: int | None = None,
        interval: int = 1,
        by_epoch: bool = True,
        save_best: str | None = None,
        rule: str | None = None,
        test_fn: Callable[..., Any] | None = None,
        greater_keys: Sequence[str] | None = None,
        less_keys: Sequence[str] | None = None,
        out_dir: str | None = None,
        file_client_args: dict[str, Any] | None = None,
        **eval_kwargs: Any,
    ) -> None:
        self.dataloader = dataloader
        self.start = start
        self.interval = interval
        self.by_epoch = by_epoch
        self.save_best = self.key_indicator = save_best
        self.rule = rule
        self.test_fn: Callable[..., Any] = test_fn or single_gpu_test
        self.greater_keys = greater_keys or HIGHER_IS_BETTER
        self.less_keys = less_keys or ("loss",)
        self.out_dir = out_dir
        self.eval_kwargs = eval_kwargs
        self.initial_flag = True

    def before_train_epoch(self, runner: Any) -> None:
        if self.by_epoch and self._resumed_after_start(runner.epoch):
            self.after_train_epoch(runner)

    def before_train_iter(self, runner: Any) -> None:
        if not self.by_epoch and self._resumed_after_start(runner.iter):
            self.after_train_iter(runner)
            runner.model.train()

    def after_train_epoch(self, runner: Any) -> None:
        if self.by_epoch and self._should_evaluate(runner):
            self._do_evaluate(runner)

    def after_train_iter(self, runner: Any) -> None:
        if not self.by_epoch and self._should_evaluate(runner):
            self._do_evaluate(runner)

    def evaluate(self, runner: Any, results: Any) -> Any:
        """Log the dataset's metrics, and return the one that decides the best checkpoint."""
        dataset = self.dataloader.dataset
        metrics = dataset.evaluate(results, logger=runner.logger, **self.eval_kwargs)
        runner.log_buffer.output.update(metrics)
        runner.log_buffer.ready = True
        if self.save_best is None or not metrics:
            return None
        if self.key_indicator == "auto":
            self.key_indicator = next(iter(metrics))
        return metrics[self.key_indicator]

    def _resumed_after_start(self, progress: int) -> bool:
        first_call, self.initial_flag = self.initial_flag, False
        return first_call and self.start is not None and progress >= self.start

    def _done(self, runner: Any) -> int:
        return (runner.epoch if self.by_epoch else runner.iter) + 1

    def _should_evaluate(self, runner: Any) -> bool:
        since_start = self._done(runner) - (self.start or 0)
        return since_start >= 0 and since_start % self.interval == 0

    def _do_evaluate(self, runner: Any) -> None:
        self._score(runner, self.test_fn(runner.model, self.dataloader))

    def _score(self, runner: Any, results: Any) -> None:
        score = self.evaluate(runner, results)
        if self.save_best and score:
            self._save_ckpt(runner, score)

    def _is_better(self) -> Callable[[float, float], bool]:
        metric = str(self.key_indicator).lower()
        rules = [self.rule]
        for matches in (operator.eq, operator.contains):
            for rule, words in (("greater", self.greater_keys), ("less", self.less_keys)):
                rules += [rule for word in words if matches(metric, word.lower())]
        if not any(rules):
            raise ValueError(f"Give rule='greater' or rule='less' for {self.key_indicator}")
        return operator.gt if next(filter(None, rules)) == "greater" else operator.lt

    def _save_ckpt(self, runner: Any, key_score: float) -> None:
        record = runner.meta.setdefault("hook_msgs", {})
        is_better = self._is_better()
        if "best_score" in record and not is_better(key_score, record["best_score"]):
            return
        folder = Path(runner.work_dir)
        if self.out_dir and Path(self.out_dir) != folder:
            folder = Path(self.out_dir, folder.name)
        unit = "epoch" if self.by_epoch else "iter"
        name = f"best_{self.key_indicator}_{unit}_{self._done(runner)}.pth"
        previous = record.get("best_ckpt")
        record.update(best_score=key_score, best_ckpt=str(folder / name))
        runner.save_checkpoint(str(folder), filename_tmpl=name, create_symlink=False)
        if previous not in (None, record["best_ckpt"]):
            Path(previous).unlink(missing_ok=True)
        runner.logger.info(f"Best {self.key_indicator} is {key_score:.4f}, saved as {name}")


class DistEvalHook(EvalHook):
    """Every process predicts its share, and the first one scores them."""

    def __init__(
        self,
        *args: Any,
        broadcast_bn_buffer: bool = True,
        tmpdir: str | None = None,
        gpu_collect: bool = False,
        test_fn: Callable[..., Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.test_fn = test_fn or multi_gpu_test
        self.broadcast_bn_buffer = broadcast_bn_buffer
        self.tmpdir = tmpdir
        self.gpu_collect = gpu_collect

    def _do_evaluate(self, runner: Any) -> None:
        if self.broadcast_bn_buffer:
            for name, buffer in runner.model.named_buffers():
                if name.endswith(("running_mean", "running_var")):
                    broadcast(buffer)
        tmpdir = self.tmpdir or str(Path(runner.work_dir, ".eval_hook"))
        results = self.test_fn(
            runner.model, self.dataloader, tmpdir=tmpdir, gpu_collect=self.gpu_collect
        )
        if runner.rank == 0:
            self._score(runner, results)
