"""What becomes of a `--cfg-options` item, for configs over stock mmdet 3."""

from codemods.mmdet.moved_keys import replacement, stock_keys


def converted(item: str, for_own_script: bool = False) -> list[str] | None:
    """The items that do what `item` did; None if no key does. Quotes around it are kept."""
    quote = item[0] if item[:1] in "'\"" else ""
    key, equals, value = item.removeprefix(quote).partition("=")
    if not equals or (for_own_script and key in ("seed", "auto_resume")):
        return [item]
    if key == "resume_from":
        return [item] if value.startswith("None") else [f"{quote}load_from={value}", "resume=True"]
    if (keys := stock_keys(key)) is None:
        return None
    items = [f"{quote}{new}={value}" for new in keys]
    if key == "data.workers_per_gpu" and value.rstrip("'\"") == "0":
        items += [one.replace("num_workers=0", "persistent_workers=False") for one in items]
    return items


def successor(item: str) -> str | None:
    return replacement(item.lstrip("'\"").partition("=")[0], stock=True)
