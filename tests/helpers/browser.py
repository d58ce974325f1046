"""Opening a generated page in headless Chromium, and asking it questions."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def evaluate(page, script):
    """What `script`, a function body, returns when it runs at the end of the page."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on the PATH")
    probe = page.with_name("probe.html")
    ask = f"document.body.dataset.answer = JSON.stringify((() => {{ {script} }})())"
    probe.write_bytes(page.read_bytes() + f"<script>{ask}</script>".encode())
    # Chromium does not start as root with its sandbox on.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    profile = f"--user-data-dir={page.parent / 'browser'}"
    command = [chromium, *FLAGS, *as_root, profile, "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r'<body data-answer="([^"]*)"', dom)[1]))
