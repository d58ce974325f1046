"""A project's own settings, from `[tool.migrate]` in its pyproject.toml."""

from dataclasses import dataclass
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from migrate.errors import UsageError
from migrate.versions import HOPS


@dataclass(frozen=True)
class Settings:
    exclude: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    target: int = HOPS[-1]


def read_settings(root: Path) -> Settings:
    path = root / "pyproject.toml"
    data = path.read_bytes() if path.is_file() else b""
    if b"migrate" not in data:
        return Settings()  # a fault in other tools' settings must not stop a migration
    try:
        tools = tomlkit.parse(data.decode("utf-8-sig")).unwrap().get("tool")
    except (ValueError, TOMLKitError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    table = tools.get("migrate", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict) or table.keys() - {"exclude", "skip", "target"}:
        raise UsageError(f"[tool.migrate] in {path} takes only exclude, skip and target")
    for key in ("exclude", "skip"):
        values = table.get(key, [])
        if not isinstance(values, list) or not all(isinstance(one, str) for one in values):
            raise UsageError(f"[tool.migrate] {key} in {path} must be a list of strings")
    if (target := str(table.get("target", HOPS[-1]))) not in map(str, HOPS):
        raise UsageError(f"[tool.migrate] target in {path} must be 2 or 3")
    return Settings(tuple(table.get("exclude", ())), tuple(table.get("skip", ())), int(target))
