"""What the config codemods of this hop share."""

from typing import Any

from migrate.api import Config, Section, Shape, rename

#: A fork keeps its own models and data code, so most of these codemods pass it by.
ON_STOCK_MMDET = (Shape.CONFIGS, Shape.PLUGIN)


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def picked(source: dict[str, Any], *names: str, **renamed: str) -> dict[str, Any]:
    """The entries that `source` has among `names`, and among `new="old"` under the new name."""
    wanted = {**{name: name for name in names}, **renamed}
    return {new: source[old] for new, old in wanted.items() if old in source}


def drop(section: dict[str, Any], *names: str) -> None:
    for name in names:
        section.pop(name, None)


def by_iteration(config: Config) -> bool:
    """Whether training is counted in iterations, in either spelling."""
    loop = config.find("runner.type") or config.find("train_cfg.type") or ""
    return "IterBased" in str(loop) or (not loop and config.find("train_cfg.by_epoch") is False)


def native_model(config: Config) -> dict[str, Any]:
    """`model`, unless it is a 2.x model that runs behind the adapter and must stay as it is."""
    model = config.get("model")
    return model if isinstance(model, dict) and model.get("type") != "DetectorAdapter" else {}


def wait_for_evaluation(config: Config) -> None:
    """Old NCCL waited for ever; torch 2 ends the run after thirty minutes."""
    reason = "seconds that the other processes wait while the first evaluates"
    config.put("dist_params.timeout", 6 * 60 * 60, comment=reason)


def imply(section: Any, **defaults: Any) -> None:
    if isinstance(section, Section):
        section.implying(**defaults)


def insert_after(section: dict[str, Any], anchor: str, key: str, value: Any) -> None:
    """Set a key; a new one follows `anchor`, or comes last if there is none."""
    is_new, section[key] = key not in section, value
    names = list(section)
    if is_new and anchor in section:
        for name in names[names.index(anchor) + 1 : -1]:
            section[name] = section.pop(name)


def convert_file_client(section: dict[str, Any]) -> None:
    client = section.get("file_client_args")
    if isinstance(client, dict) and client.get("backend", "disk") != "disk":
        rename(section, "file_client_args", "backend_args")
    section.pop("file_client_args", None)


def is_old(config: Config) -> bool:
    """Whether a config is still in 2.x's form, for what reads the same in both series."""
    has_old_keys = not {"data", "runner", "lr_config"}.isdisjoint(config)
    return has_old_keys and not config.has("train_dataloader.dataset")


def is_unused_dataset_base(config: Config) -> bool:
    """Keys that a model or schedule base owns would clash with it once something inherits both."""
    others = {"model", "runner", "train_cfg", "default_hooks"}
    has_data = "data" in config or "train_dataloader" in config
    return has_data and others.isdisjoint(config.whole)
