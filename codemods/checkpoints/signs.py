"""What the checkpoint codemods share. The rules themselves are in rules/."""

from pathlib import Path

from migrate.api import Config, Example, typed_dicts

RULES = Path(__file__).with_name("rules")


def is_from_1x(config: Config) -> bool:
    """By the geometry that a migrated 1.x config is given."""
    return any(
        part["type"].startswith("Legacy") or ("iou_threshold" in part and part.get("offset") == 1)
        for part in typed_dicts(config["model"])
    )


def example(model: str, advises: bool) -> Example:
    return Example(f"model = {model}\n", path="configs/model.py", advises=advises)
