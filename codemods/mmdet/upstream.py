"""Getting the sources of an mmdet 2.x release: from `--upstream`, the cache, or pip."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from codemods.mmdet.release import Release
from migrate.api import Context, MigrateError

LICENSE = "LICENSE"
CONFIGS = "mmdet/.mim/configs"
TOOLS = "mmdet/.mim/tools"
_DOWNLOAD_SECONDS = 600


def obtain(context: Context, version: str, why: str) -> Release:
    if context.upstream:
        return from_folder(context.upstream)
    wheel = cache_folder() / f"mmdet-{version}-py3-none-any.whl"
    if not wheel.is_file():
        _download(version, wheel, why)
    try:
        with zipfile.ZipFile(wheel) as archive:
            names = [name for name in archive.namelist() if name.endswith((".py", LICENSE))]
            texts = {name: _text(archive.read(name)) for name in names}
    except (zipfile.BadZipFile, OSError, UnicodeError) as error:
        raise MigrateError(f"{wheel} is damaged ({error}); delete it and run again") from None
    return Release(version, {LICENSE if n.endswith(LICENSE) else n: t for n, t in texts.items()})


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "mmdet-migrate"


def from_folder(folder: Path) -> Release:
    """Read a checkout, a `site-packages`, or the `mmdet` folder in either."""
    package = folder / "mmdet" if (folder / "mmdet" / "models").is_dir() else folder
    stated = package / "version.py"
    match = stated.is_file() and re.search(rb"__version__ = ['\"](2\.[\w.]+)", stated.read_bytes())
    if not match:
        raise MigrateError(
            f"--upstream {folder} holds no mmdet 2.x: expected mmdet/version.py with that version"
        )
    places = {"mmdet": package}
    for name in (CONFIGS, TOOLS):
        # A checkout has these beside the package; an installed copy has them inside it.
        if (package.parent / "setup.py").is_file():
            places[name] = package.with_name(name.rpartition("/")[2])
    paths = {
        f"{prefix}/{path.relative_to(place).as_posix()}": path
        for prefix, place in places.items()
        for path in sorted(place.rglob("*.py"))
    }
    for path in (*package.parent.glob(LICENSE), *package.parent.glob(f"mmdet-2*/**/{LICENSE}")):
        paths[LICENSE] = path
    try:
        return Release(match[1].decode(), {n: _text(p.read_bytes()) for n, p in paths.items()})
    except (OSError, UnicodeError) as error:
        raise MigrateError(f"cannot read --upstream {folder}: {error}") from None


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def _download(version: str, wheel: Path, why: str) -> None:
    print(f"Downloading mmdet {version} with pip into {wheel.parent}: {why}.", file=sys.stderr)
    # A wheel only: fetching a source archive would run its setup.py.
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
    command += ["--quiet", "--no-input", "--disable-pip-version-check", f"mmdet=={version}"]
    try:
        wheel.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=wheel.parent) as folder:
            subprocess.run(
                [*command, "--dest", folder],
                check=True,
                capture_output=True,
                text=True,
                timeout=_DOWNLOAD_SECONDS,
            )
            next(Path(folder).glob("*.whl")).replace(wheel)
    except (subprocess.SubprocessError, OSError) as error:
        said = str(getattr(error, "stderr", None) or error).strip().splitlines()[-1]
        raise MigrateError(
            f"could not download mmdet {version} ({said}). Nothing was changed. "
            "Offline, pass --upstream DIR with a checkout or an installed copy of that release."
        ) from None
