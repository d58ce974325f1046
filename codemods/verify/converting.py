"""Where the new stack renamed parameters, compare with the old weights as converted."""

from dataclasses import replace

from packaging.version import Version

from codemods.verify.measure import Bench, Job, Measured, Side
from migrate.checkpoint.convert import convert_checkpoint
from migrate.errors import MigrateError


def with_converted_weights(
    bench: Bench, side: Side, jobs: list[Job], new: Measured, release: Version
) -> Measured:
    """Measure again those configs whose weights `migrate checkpoint` can convert from `release`."""
    renamed = [job for job in jobs if _renamed(job, new)]
    again = [replace(job, converted=True) for job in renamed if _convert(side, job, release)]
    if not again:
        return new
    return replace(new, configs=new.configs | bench.measure(side, again).configs)


def _renamed(job: Job, new: Measured) -> bool:
    if not job.baseline or not job.baseline.value("weights"):
        return False
    before, after = job.baseline.value("built"), new.configs[job.config].value("built")
    return bool(before and after and before["parameters"] != after["parameters"])


def _convert(side: Side, job: Job, release: Version) -> bool:
    assert job.baseline
    old, new = (job.baseline.shared / name for name in ("weights.pth", "converted.pth"))
    try:
        convert_checkpoint(
            old, new, side.tree.root / job.config, side.stack.interpreter, release=release
        )
    except MigrateError:
        return False  # the checks then say that the parameters differ
    return True
