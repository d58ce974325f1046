"""The review page and the batch index: single files that open offline."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from migrate.plan import Plan
from migrate.report.page import page_data
from migrate.scan.recogniser import toolbox_part


def write_page(path: Path, template: str, **values: Any) -> None:
    environment = Environment(
        loader=PackageLoader("migrate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(values)
    path.write_bytes(page.encode(errors="backslashreplace"))


def write_review_page(plan: Plan, path: Path, index: str | None = None) -> None:
    """`index` is the relative address of the batch that it belongs to."""
    data = json.dumps(page_data(plan), separators=(",", ":")).encode()
    write_page(
        path,
        "review.html",
        name=plan.project.root.name,
        index=index,
        packed=base64.b64encode(gzip.compress(data, mtime=0)).decode(),
        steps_an_epoch=toolbox_part("learning_rates").STEPS_AN_EPOCH,
    )
