"""Driving headless Chromium as a reader would, over its DevTools pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"),
)
PATIENCE = 60


@contextmanager
def chromium(profile):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no chromium on the PATH")
    # Chromium does not start as root with its sandbox on.
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    # It listens on descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1 </dev/null', "sh", program]
    command += [*FLAGS, *as_root, f"--user-data-dir={profile}"]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._calls, self._session = process, b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._calls:
            assert answer.get("method") != "Runtime.exceptionThrown", answer
        assert "result" in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            self._unread += (data := self._process.stdout.read(1 << 20))
            assert data, "Chromium has stopped"
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def ask(self, expression):
        options = dict(returnByValue=True, awaitPromise=True, userGesture=True)
        answer = self.call("Runtime.evaluate", expression=expression, **options)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.ask(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def open(self, page, address="", width=1280, height=900):
        size = dict(width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Page.navigate", url="about:blank")
        with self.changing_view():
            self.call("Page.navigate", url=page.as_uri() + address)

    @contextmanager
    def changing_view(self):
        """Wait afterwards until another view, or another page, has been drawn."""
        view = "document.querySelector('main > div, body > table')"
        self.ask(f"({view} ?? {{}}).seen = true")
        yield
        deadline = time.monotonic() + PATIENCE
        while not self._is_true(f"document.readyState == 'complete' && {view} && !{view}.seen"):
            assert time.monotonic() < deadline, "the view did not change"
            time.sleep(0.02)

    def _is_true(self, expression):
        try:
            return self.ask(expression)
        except AssertionError as error:
            if "'code': -32000" not in str(error):  # asked between two pages
                raise
            return False

    def press(self, *keys):
        for key in keys:
            code, text = {"Enter": (13, "\r"), "Tab": (9, "")}.get(key, (0, key))
            for kind, typed in (("keyDown", text), ("keyUp", "")):
                event = dict(type=kind, key=key, text=typed, windowsVirtualKeyCode=code)
                self.call("Input.dispatchKeyEvent", **event)

    def follow(self, text):
        links = f"[...document.links].find(one => one.textContent.includes({text!r}))"
        self.ask(f"{links}.focus()")
        with self.changing_view():
            self.press("Enter")

    def choose(self, control, value):
        self.ask(
            f"Object.assign(document.getElementById({control!r}), {{value: {value!r}}})"
            ".dispatchEvent(new Event('input', {bubbles: true}))"
        )

    def drag(self, start, end):
        for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
