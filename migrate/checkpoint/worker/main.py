"""Read a checkpoint, apply the rules that are due, load the result strictly, and write it."""

from __future__ import annotations

import runpy
from collections import OrderedDict
from types import SimpleNamespace
from typing import Any

import torch

from .reading import FORMAT, MARK, parse_release, read_checkpoint
from .weights import Refusal, Weights

SHOWN_MISFITS = 4


def main(request: dict[str, Any]) -> dict[str, Any]:
    stock = SimpleNamespace(**runpy.run_path(request["stock"]))
    installed = stock.installed_version()
    series = int(installed.partition(".")[0])
    if series < 2:
        raise Refusal(f"--python has mmdet {installed}; name the new interpreter")
    tensors, content = read_checkpoint(request["old"], request["unpickle"])
    written_by, meta = stock.recorded_version(content), content.pop("meta")
    recorded = parse_release(written_by)
    # A converted file says truly what it is, whatever --from was meant for.
    release = recorded if MARK in meta else parse_release(request["release"]) or recorded
    rules = [rule for rule in request["rules"] if _is_due(rule["release"], release, series)]
    if MARK in meta and not rules:
        raise Refusal(f"{request['old']} is already converted; use it as it is")
    if release and not rules:
        raise Refusal(
            f"{request['old']} is already in the form of mmdet {release[0]}.{release[1]}, so "
            f"there is nothing to convert for mmdet {installed}"
        )

    try:
        model = stock.build_model(request["config"], series)
    except Exception as error:
        raise Refusal(
            f"the model of {request['config']} does not build on mmdet {series}.x "
            f"({type(error).__name__}: {error}); run `migrate upgrade` on the config first, "
            "and name the interpreter that it was migrated for"
        ) from None
    wanted = model.state_dict()
    weights = Weights(tensors, wanted, release)
    weights.rename(r"^(module\.)+", "")
    for rule in rules:
        runpy.run_path(rule["path"])["convert"](weights, model)
    for name in wanted:
        if name.endswith(".num_batches_tracked") and name not in tensors:
            weights.add(name, torch.zeros_like(wanted[name]), "old torch did not count batches")
    _require_fit(weights, request)

    state = OrderedDict((name, tensors[name]) for name in wanted)
    # Layers read their version from here, and would otherwise rename keys again on loading.
    state._metadata = wanted._metadata  # type: ignore[attr-defined]
    model.load_state_dict(state, strict=True)
    for name in content:
        weights.record("dropped", f"[{name}]", "", "training cannot resume across the change")
    mark = {MARK: {"format": FORMAT, "from": str(written_by or "unknown")}}
    torch.save(
        {"meta": {**stock.new_meta(meta, series), **mark}, "state_dict": state}, request["new"]
    )
    return {
        "from": ".".join(map(str, release)) if release else None,
        "to": installed,
        "model": type(model).__name__,
        "tensors": len(state),
        "classes": stock.class_names(meta),
        "changes": weights.changes,
        "warnings": weights.warnings,
    }


def _is_due(change: list[int], release: tuple[int, ...] | None, series: int) -> bool:
    return change[0] <= series and (release is None or release[:2] < tuple(change[:2]))


def _require_fit(weights: Weights, request: dict[str, Any]) -> None:
    tensors, wanted = weights.tensors, weights.wanted
    misfits = {
        "missing from the checkpoint": [name for name in wanted if name not in tensors],
        "unknown to the model": [name for name in tensors if name not in wanted],
        "of another shape": [
            f"{name} is {tuple(tensor.shape)}, the model's is {tuple(wanted[name].shape)}"
            for name, tensor in tensors.items()
            if name in wanted and tensor.shape != wanted[name].shape
        ],
    }
    lines = []
    for kind, found in misfits.items():
        if found:
            more = ["..."] if len(found) > SHOWN_MISFITS else []
            lines += [f"  {len(found)} {kind}:"]
            lines += [f"    {one}" for one in found[:SHOWN_MISFITS] + more]
    if lines:
        first = f"{request['old']} does not match the model of {request['config']}"
        last = "Name the migrated form of the config that these weights were trained with."
        raise Refusal("\n".join([first, *lines, last]))
