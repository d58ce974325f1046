"""Verdicts on what the training script built."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any

from codemods.verify.compare.keys import either_place
from codemods.verify.compare.pair import Pair, close, show, some
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, different, not_checked

_DATA = {
    "own": "your data",
    "synthetic": "synthetic data",
    "stand-in": "synthetic data in CocoDataset",
}
_SETTING_KEYS = {
    "batch size": (either_place("data.samples_per_gpu"), "train_dataloader"),
    "length": ("max_epochs|max_iters", "train_cfg"),
    "classes": ("metainfo|classes", either_place("data.train")),
    "training images": ("filter_cfg|filter_empty_gt|times", either_place("data.train")),
    "mixed precision": ("optim_wrapper.type|fp16", "optim_wrapper"),
}
_TRAINING = "train_|data.(train|samples)|optim_wrapper|runner|fp16"


def start(pair: Pair) -> Verdict:
    facts = pair.new_value("start")
    script = facts["script"]
    script = "mmdet's train.py" if PurePosixPath(script).is_absolute() else script
    train, test = (_DATA[facts["data"][split]] for split in ("train", "test"))
    data = train if train == test else f"{train}; tested on {test}"
    return Verdict(Status.OK, f"through {script}, on {data}")


def dataset_class(pair: Pair) -> Verdict | None:
    refusal = pair.new_value("start")["unread"]
    why = f"its data is absent, and it cannot read the synthetic files ({refusal})"
    return not_checked(why) if refusal else None


def parameters(pair: Pair) -> Verdict:
    old, new = (one["parameters"] for one in pair.both("built"))
    if old == new:
        return Verdict(Status.SAME, f"{len(new)} names and shapes")
    gone, added = [n for n in old if n not in new], [n for n in new if n not in old]
    if pair.new_value("start")["converted"]:
        detail = "renamed; `migrate checkpoint` converts old weights, and has for the checks below"
        return different(detail, some(gone), some(added))
    if prefix := added_prefix(gone, added):
        detail = f"{plural(len(gone), 'name')} gained the prefix `{prefix}`"
        return different(detail, gone[0], prefix + gone[0], pair.keys.at("model.type"))
    if gone or added:
        detail = (
            f"{plural(len(gone), 'name')} gone, {len(added)} new; old checkpoints need converting"
        )
        return different(detail, some(gone), some(added), _owner(pair, [*added, *gone][0]))
    name = next(name for name in old if old[name] != new[name])
    return different(f"the shape of {name}", old[name], new[name], _owner(pair, name))


def added_prefix(plain: list[str], prefixed: list[str]) -> str | None:
    """What most of the `prefixed` names have in front of one of the `plain` names."""
    known = set(plain)
    starts = Counter(
        name[:end]
        for name in prefixed
        for end in range(1, len(name))
        if name[end - 1] == "." and name[end:] in known
    )
    likely = [start for start, count in starts.most_common(1) if 2 * count > len(prefixed)]
    return likely[0] if likely else None


def _owner(pair: Pair, name: str) -> Lead:
    return pair.keys.at(f"model.{name.rpartition('.')[0]}".rstrip("."))


def settings(pair: Pair) -> Verdict:
    old, new = (one["settings"] for one in pair.both("built"))
    old = {**old, "mixed precision": pair.old_value("start")["mixed_precision"]}
    new = {**new, "mixed precision": pair.new_value("start")["mixed_precision"]}
    changed = [name for name in old if old[name] != new[name]]
    if not changed:
        return Verdict(Status.SAME, ", ".join(old))
    leads = [pair.keys.like(*_SETTING_KEYS[name], within=_TRAINING) for name in changed]
    before, after = (show({name: _brief(one[name]) for name in changed}) for one in (old, new))
    return different(", ".join(changed), before, after, *leads)


def _brief(value: Any) -> Any:
    return some(value, 8) if isinstance(value, list) else value


def optimizer(pair: Pair) -> Verdict:
    old, new = (one["optimizer"] for one in pair.both("built"))
    shared = pair.old_value("built")["parameters"].keys() & pair.new_value("built")["parameters"]
    frozen = [name for name in old if name in shared and name not in new]
    thawed = [name for name in new if name in shared and name not in old]
    if frozen or thawed:
        detail = "other parameters are trained"
        before, after = (f"only here: {some(names)}" for names in (frozen, thawed))
        return different(detail, before, after, _owner(pair, [*frozen, *thawed][0]))
    names = [name for name in old if name in new]
    if not names:
        return not_checked("no parameter kept its name")
    for option in old[names[0]]:
        values = {name: (old[name].get(option), new[name].get(option)) for name in names}
        if changed := [name for name in names if not close(*values[name], 1e-6)]:
            patterns = [f"optimizer.{option}", "optimizer"]
            if len(changed) < len(names):
                patterns.insert(0, "paramwise_cfg|paramwise_options")
            detail = f"{option} of {plural(len(changed), 'parameter')}, such as {changed[0]}"
            before, after = map(show, values[changed[0]])
            return different(detail, before, after, pair.keys.like(*patterns, within="optim"))
    return Verdict(Status.SAME, f"{new[names[0]]['type']}, {plural(len(names), 'parameter')}")
