"""Read a checkpoint, apply the rules that are due, load the result strictly, and write it."""

from __future__ import annotations

import runpy
from collections import OrderedDict
from typing import Any

import mmdet
import torch

from .building import build_model
from .reading import FORMAT, MARK, parse_release, read_checkpoint, recorded_release
from .weights import Refusal, Weights

SHOWN_MISFITS = 4


def main(request: dict[str, Any]) -> dict[str, Any]:
    series = int(mmdet.__version__.partition(".")[0])
    if series < 2:
        raise Refusal(f"--python has mmdet {mmdet.__version__}; name the new interpreter")
    tensors, content = read_checkpoint(request["old"], request["unpickle"])
    recorded, meta = recorded_release(content), content.pop("meta")
    # A converted file says truly what it is, whatever --from was meant for.
    release = recorded if MARK in meta else parse_release(request["release"]) or recorded
    rules = [rule for rule in request["rules"] if _is_due(rule["release"], release, series)]
    if MARK in meta and not rules:
        raise Refusal(f"{request['old']} is already converted; use it as it is")
    if release and not rules:
        raise Refusal(
            f"{request['old']} is already in the form of mmdet {release[0]}.{release[1]}, so "
            f"there is nothing to convert for mmdet {mmdet.__version__}"
        )

    model = build_model(request["config"], series)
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
    classes = _class_names(meta)
    torch.save({"meta": _new_meta(meta, classes, series), "state_dict": state}, request["new"])
    return {
        "from": ".".join(map(str, release)) if release else None,
        "to": mmdet.__version__,
        "model": type(model).__name__,
        "tensors": len(state),
        "classes": classes,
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


def _class_names(meta: dict[str, Any]) -> list[str] | None:
    names = meta.get("CLASSES")
    if isinstance(names, str):
        return [names]  # `CLASSES = ('table')` lacks its comma in many one-class projects
    return None if names is None else list(map(str, names))


def _new_meta(old: dict[str, Any], classes: list[str] | None, series: int) -> dict[str, Any]:
    """The old config text is left out: mmengine would try to build from it."""
    new: dict[str, Any] = {key: old[key] for key in ("epoch", "iter") if type(old.get(key)) is int}
    new["mmdet_version"] = mmdet.__version__
    new[MARK] = {"format": FORMAT, "from": str(old.get("mmdet_version", "unknown"))}
    if classes and series >= 3:
        new["dataset_meta"] = {"classes": tuple(classes)}
    elif classes:
        new["CLASSES"] = tuple(classes)
    return new
