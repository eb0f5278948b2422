"""Drives headless Chromium over its DevTools pipe, so the tests need no driver and no port."""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-back-forward-cache",  # so that Back builds the page again, as it does for a large one
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]
_TIMEOUT_S = 120
# Timers run in order, so this one fires after those that draw the charts.
_DRAWN = "new Promise((done) => setTimeout(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self, process):
        self.events = []
        self._process = process
        self._received = b""
        self._count = 0
        self._session = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)
        self._call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])

    def open(self, path, width=1280, height=900):
        self._call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.events.clear()
        self._call("Page.navigate", url="about:blank")  # or the page would keep its state, as on a reload
        self._await_load()
        self.events.clear()
        self._call("Page.navigate", url=path.resolve().as_uri())
        self._await_load()

    def leave_and_return(self):
        here = self._call("Page.getNavigationHistory")
        self.events.clear()
        self._call("Page.navigate", url="data:text/html,elsewhere")
        self._await_load()
        self.events.clear()
        self._call("Page.navigateToHistoryEntry", entryId=here["entries"][here["currentIndex"]]["id"])
        self._await_load()

    def _await_load(self):
        while not self._events("Page.loadEventFired"):
            self.events.append(self._receive())
        self.evaluate(_DRAWN)

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)")

    def box(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def click(self, selector):
        """With the mouse, so on whatever a user would hit there."""
        self.evaluate(f"document.querySelector({selector!r}).scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        place = {"x": box["x"] + min(box["width"] / 2, 20), "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, key):
        code = {"Tab": 9, "Enter": 13}[key]
        for kind in ("keyDown", "keyUp"):
            self._call("Input.dispatchKeyEvent", type=kind, key=key, code=key, windowsVirtualKeyCode=code)

    def wait_for(self, expression):
        self.evaluate(
            f"new Promise(function poll(done) {{ ({expression}) ? done() : setTimeout(poll, 20, done); }})"
        )

    def fill(self, selector, value):
        self.evaluate(
            f"{{ const field = document.querySelector({selector!r}); field.value = {json.dumps(value)};"
            "for (const kind of ['input', 'change']) field.dispatchEvent(new Event(kind)); }"
        )
        self.evaluate(_DRAWN)

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

    @property
    def problems(self):
        """Script errors, blocked content, and requests for anything but the page itself."""
        urls = [event["request"]["url"] for event in self._events("Network.requestWillBeSent")]
        logged = [event["entry"] for event in self._events("Log.entryAdded")]
        return [
            *self._events("Runtime.exceptionThrown"),
            *(entry["text"] for entry in logged if entry["level"] == "error"),
            *(url for url in urls[1:] if not url.startswith(("data:", "blob:"))),
        ]

    def _events(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _call(self, method, **params):
        self._count += 1
        request = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._count:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._received:
            assert select.select([self._process.stdout], [], [], _TIMEOUT_S)[0], "Chromium does not answer"
            chunk = os.read(self._process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has exited"
            self._received += chunk
        message, _, self._received = self._received.partition(b"\0")
        return json.loads(message)


@contextlib.contextmanager
def open_browser(profile):
    flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", CHROMIUM, *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            yield Browser(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
