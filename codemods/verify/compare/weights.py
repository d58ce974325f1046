"""Verdicts on checkpoints: pretrained ones, a given one, and one that the old stack wrote."""

from typing import Any

from codemods.verify.compare.built import added_prefix
from codemods.verify.compare.pair import Pair, some
from migrate.report.outline import plural
from migrate.verify.checks import Lead, Status, Verdict, different, failed, not_checked

_NAMING_KEYS = (".pretrained", ".init_cfg.checkpoint")


def pretrained(pair: Pair) -> Verdict | None:
    """Covers `load_from` too. None if neither stack loads anything and the config names nothing."""
    if files := pair.new_value("start")["left_out"]:
        return not_checked(f"{some(files)} is absent, and its loader takes no stand-in")
    new = {load["source"]: load for load in pair.new_value("loads")}
    old = pair.old_value("loads")
    return _alone(pair, new) if old is None else _compared(pair, old, new)


def _compared(pair: Pair, old: list[Any], new: dict[str, Any]) -> Verdict | None:
    before, after = (_held(loads) for loads in (old, new.values()))
    if not old and not new:
        return None
    known = pair.new_value("built")["parameters"]
    lost = [name for name in before if name not in after and name in known]
    gained = [name for name in after if name not in before]
    if lost or (before and not after) or (gained and not before):
        name = [*lost, *before, *gained][0]
        source = before.get(name) or after[name]
        detail = f"{plural(len(lost or before or gained), 'parameter')}, such as {name}"
        values = (f"from {one[name]}" if name in one else "not loaded" for one in (before, after))
        leads = _leads(pair, new.get(source), source, name)
        return different(detail, next(values), next(values), *leads)
    for source, load in new.items():
        if not load["arrived"] and source not in {one["source"] for one in old}:
            return failed(f"nothing of {source} is loaded", *_leads(pair, load, source, ""))
    moved = [name for name in before if name in after and before[name] != after[name]]
    if moved:
        name = moved[0]
        leads = _leads(pair, None, after[name], name)
        return different(f"the source of {name}", before[name], after[name], *leads)
    if not after:
        return not_checked(f"nothing of {some(new)} is loaded on either stack")
    detail = f"{plural(len(after), 'parameter')} from {some(dict.fromkeys(after.values()))}"
    if absent := [load for load in new.values() if load["absent"]]:
        detail += f" (tried with a stand-in: it {absent[0]['absent']})"
    return Verdict(Status.SAME, detail)


def _alone(pair: Pair, new: dict[str, Any]) -> Verdict | None:
    model = pair.new_value("start")["model"]
    for key, source in model.items():
        if key.endswith(_NAMING_KEYS) and isinstance(source, str) and source not in new:
            if model.get(f"{key.removesuffix('.pretrained')}.init_cfg.checkpoint") in new:
                continue  # a part that is given both takes one
            return failed(f"{source} is named, and never loaded", pair.keys.at(key))
    for source, load in new.items():
        if len(load["missing"]) > len(load["arrived"]):
            return failed(_missing(load, source), *_leads(pair, load, source, load["missing"][0]))
    for source, load in new.items():
        if load["absent"]:
            return not_checked(f"{source} {load['absent']}; a stand-in for it reaches the model")
        if load["missing"]:
            return not_checked(f"{_missing(load, source)}; --old-python tells whether that is new")
    return Verdict(Status.OK, f"{some(new)}: no missing keys") if new else None


def given(pair: Pair) -> Verdict | None:
    return _fills_model(pair, "given", "the checkpoint") if pair.new.get("given") else None


def old_checkpoint(pair: Pair) -> Verdict | None:
    if not pair.new.get("old_checkpoint"):
        return not_checked(pair.why_no_old("weights")) if pair.old else None
    converted = "converted " if pair.new_value("start")["converted"] else ""
    return _fills_model(pair, "old_checkpoint", f"a {converted}checkpoint of the old model")


def _fills_model(pair: Pair, probe: str, what: str) -> Verdict:
    load = pair.new_value(probe)
    if load["missing"]:
        owner = load["missing"][0].rpartition(".")[0]
        return failed(_missing(load, what), _prefix(pair, load), pair.keys.at(f"model.{owner}"))
    return Verdict(Status.OK, f"{what} loads with no missing keys")


def _held(loads: Any) -> dict[str, str]:
    return {name: load["source"] for load in loads for name in load["arrived"]}


def _missing(load: Any, what: str) -> str:
    return f"{what} leaves out {plural(len(load['missing']), 'parameter')}: {some(load['missing'])}"


def _leads(pair: Pair, load: Any, source: str, name: str) -> list[Lead | None]:
    model, part = pair.new_value("start")["model"], name.partition(".")[0]
    keys = [key for key, value in model.items() if value == source]
    named = pair.keys.at(keys[0]) if keys else None
    if load and not named:
        named = pair.keys.like("load_from")
    methods = (pair.new.value("built") or {}).get("methods", {})
    owners = (f"{model.get(key)}.init_weights" for key in (f"model.{part}.type", "model.type"))
    overrides = [Lead(one, methods[one]) for one in owners if one in methods]
    key = named or pair.keys.at(f"model.{part}.init_cfg")
    return [load and _prefix(pair, load), key, *overrides]


def _prefix(pair: Pair, load: Any) -> Lead | None:
    names = list(pair.new_value("built")["parameters"])
    if prefix := added_prefix(names, load["keys"]):
        return Lead(f"the checkpoint's keys start with `{prefix}`, and the model's do not")
    if not load["arrived"] and (prefix := added_prefix(load["keys"], names)):
        return Lead(f"the model's keys start with `{prefix}`, and the checkpoint's do not")
    return None
