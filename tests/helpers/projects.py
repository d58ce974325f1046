"""Making small projects on disk, and running the command line on them."""

import json
import shutil
from pathlib import Path
from textwrap import dedent

from click.testing import CliRunner

from migrate.cli import main

REPOSITORY = Path(__file__).parents[2]
SAMPLES = REPOSITORY / "samples"
FIXTURES = REPOSITORY / "tests" / "fixtures"


def write_tree(root, files):
    """Texts are dedented; bytes are written as they are."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        (root / path).write_bytes(data)
    return root


def read_tree(root, skip=(".git", ".migrate", "__pycache__")):
    files = (path for path in root.rglob("*") if path.is_file())
    names = ((path.relative_to(root), path) for path in files)
    return {
        name.as_posix(): path.read_bytes() for name, path in names if not {*name.parts} & {*skip}
    }


def copy_sample(name, folder):
    return Path(shutil.copytree(SAMPLES / name, folder / name))


def migrate(*arguments):
    """Run the command line in this process; an uncaught exception fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def upgrade(path, *options):
    """Apply a migration that must not fail, and return its JSON report."""
    result = migrate("upgrade", path, "--yes", "--format", "json", *options)
    assert result.exit_code in (0, 1), result.output[-6000:]
    return json.loads(result.stdout)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
