"""Driving Chromium and Firefox through WebDriver BiDi, the one protocol that both speak."""

import base64
import json
import os
import re
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from itertools import count
from shutil import which

from websockets.sync.client import connect

PATIENCE = 60  # This many seconds pass only when a test is about to fail.
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "Backspace": "\ue003"}
KEYS |= {"Left": "\ue012", "Up": "\ue013", "Right": "\ue014", "Down": "\ue015"}
KEYS |= {"End": "\ue010", "Home": "\ue011"}

# Nothing listens on this proxy's port, so a browser's own background requests stay on this machine.
_NO_NETWORK = {"proxyType": "manual", "httpProxy": "127.0.0.1:9", "sslProxy": "127.0.0.1:9"}


def programs(name):
    """The paths of what it takes to drive this browser. One that is missing is None."""
    if name == "firefox":
        return [which("firefox-esr") or which("firefox")]
    return [which("chromium") or which("chromium-browser"), which("chromedriver")]


def eventually(read):
    """Wait until `read` gives something, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := read()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


@contextmanager
def _running(command, log, ready):
    """Start a program, and give what its output holds for the pattern `ready`."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        yield eventually(lambda: re.search(ready, log.read_text()))[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _start_firefox(stack, folder):
    preferences = {
        "dom.w3c_touch_events.enabled": 1,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder / "downloads"),
        "browser.download.alwaysOpenPanel": False,
        "general.smoothScroll": False,
        "ui.useOverlayScrollbars": 1,
    }
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(to)});" for key, to in preferences.items())
    (folder / "user.js").write_text("\n".join(lines))
    command = [*programs("firefox"), "--headless", "--no-remote", "--profile", folder]
    command += ["--remote-debugging-port", "0"]
    address = stack.enter_context(_running(command, folder / "log", r"listening on (ws:\S+)\s"))
    browser = Browser(stack, f"{address}/session", folder)
    browser.send("session.new", capabilities={"alwaysMatch": {"proxy": _NO_NETWORK}})
    return browser


def _start_chromium(stack, folder):
    chromium, driver = programs("chromium")
    started = _running([driver, "--port=0"], folder / "log", r"successfully on port (\d+)\.")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--disable-component-update"]
    flags += ["--hide-scrollbars", "--disable-smooth-scrolling", f"--user-data-dir={folder}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium does not start as root otherwise.
    preferences = {
        "download.default_directory": str(folder / "downloads"),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options = {"binary": chromium, "args": flags, "prefs": preferences}
    wanted = {"webSocketUrl": True, "proxy": _NO_NETWORK, "goog:chromeOptions": options}
    server = HTTPConnection("127.0.0.1", int(stack.enter_context(started)), timeout=PATIENCE)
    stack.callback(server.close)
    server.request("POST", "/session", json.dumps({"capabilities": {"alwaysMatch": wanted}}))
    session = json.load(server.getresponse())["value"]
    assert "capabilities" in session, session
    return Browser(stack, session["capabilities"]["webSocketUrl"], folder)


@contextmanager
def launched(name, folder):
    (folder / "downloads").mkdir()
    with ExitStack() as stack:
        browser = {"firefox": _start_firefox, "chromium": _start_chromium}[name](stack, folder)
        browser.name = name
        browser.context = browser.send("browsingContext.create", type="tab")["context"]
        browser.send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
        yield browser


class Browser:
    """One tab. `problems` gathers its scripts' errors, and its requests to any host."""

    def __init__(self, stack, address, folder):
        self.socket = stack.enter_context(
            connect(address, max_size=None, proxy=None, ping_interval=None, close_timeout=0)
        )
        self.downloads = folder / "downloads"
        self.numbers, self.problems, self.context, self.viewport = count(), [], None, None

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            self._note(message["params"])
        assert message["type"] == "success", message
        return message["result"]

    def _note(self, event):
        if event.get("source", event).get("context") != self.context:
            return
        if event.get("level") == "error":
            self.problems.append(event["text"])
        elif "request" in event and not re.match("file:|data:|blob:", event["request"]["url"]):
            self.problems.append(event["request"]["url"])

    def in_tab(self, command, **params):
        return self.send(command, context=self.context, **params)

    def run(self, expression):
        """Evaluate JavaScript in the page, and return its value by way of JSON."""
        done = self.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            target={"context": self.context},
            awaitPromise=True,
        )
        assert done["type"] == "success", (done["exceptionDetails"]["text"], expression[:200])
        return json.loads(done["result"]["value"])

    def open(self, path, width=1200, height=900, fragment=""):
        """Load a file afresh. Without a query of its own, only the fragment might change."""
        if (viewport := {"width": width, "height": height}) != self.viewport:
            self.in_tab("browsingContext.setViewport", viewport=viewport)
            self.viewport = viewport
        url = f"{path.as_uri()}?{next(self.numbers)}{fragment}"
        self.in_tab("browsingContext.navigate", url=url, wait="complete")

    def back(self, selector):
        """Go back, and wait until this element is there."""
        self.in_tab("browsingContext.traverseHistory", delta=-1)

        def has_arrived():
            with suppress(AssertionError):  # The page that is being left may not answer.
                return self.run("document.readyState") == "complete" and self.all(selector, "1")

        eventually(has_arrived)

    def all(self, selector, value="each.innerText"):
        return self.run(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((each) => {value})"
        )

    def text(self, selector):
        return " ".join(" ".join(self.all(selector)).split())

    def rows(self, selector):
        """The texts of a table's body, without the cells that hold a drawing."""
        cells = "[...each.querySelectorAll('td:not(.drawing)')].map((cell) => cell.innerText)"
        return self.all(f"{selector} tbody tr", cells)

    def point_in(self, selector, across=0.5, down=0.5):
        """Scroll an element into view, and give a point within it."""
        box = self.run(
            f"(() => {{ const found = document.querySelector({json.dumps(selector)});"
            "found.scrollIntoView({ block: 'center' }); return found.getBoundingClientRect(); })()"
        )
        self.run("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])

    def _act(self, *sources):
        self.in_tab("input.performActions", actions=list(sources))

    def hover(self, selector, across=0.5, down=0.5):
        x, y = self.point_in(selector, across, down)
        self._act(_pointer("mouse", "mouse", [_move((x + 1, y)), _move((x, y))]))

    def click(self, selector, across=0.5, down=0.5):
        self.drag([self.point_in(selector, across, down)])

    def drag(self, points):
        self._act(_pointer("mouse", "mouse", _stroke(points)))

    def touch(self, *fingers):
        """Move each finger along its own points."""
        self._act(*(_pointer(f"finger{i}", "touch", _stroke(way)) for i, way in enumerate(fingers)))

    def wheel(self, point, pixels):
        scroll = {"type": "scroll", "x": point[0], "y": point[1], "deltaX": 0, "deltaY": pixels}
        self._act({"type": "wheel", "id": "wheel", "actions": [scroll]})

    def press(self, *keys):
        """Each is the name of a key, or else text to type."""
        values = "".join(KEYS.get(key, key) for key in keys)
        actions = [{"type": way, "value": each} for each in values for way in ("keyDown", "keyUp")]
        self._act({"type": "key", "id": "keys", "actions": actions})

    def tab_to(self, selector):
        for _ in range(120):
            if self.run(f"document.activeElement.matches({json.dumps(selector)})"):
                return
            self.press("Tab")
        raise AssertionError(f"The Tab key does not reach {selector}.")

    def downloaded(self):
        """Wait for a CSV file, and take its text."""

        def finished():
            files = list(self.downloads.iterdir())
            return (
                len(files) == 1 and files[0].suffix == ".csv" and files[0].stat().st_size and files
            )

        (file,) = eventually(finished)
        text = file.read_text("utf-8-sig")
        file.unlink()
        return text

    def pdf(self):
        a4 = {"width": 21, "height": 29.7}
        return base64.b64decode(self.in_tab("browsingContext.print", page=a4)["data"])

    def screenshot(self):
        shot = self.in_tab("browsingContext.captureScreenshot", origin="document")
        return base64.b64decode(shot["data"])


def _move(point):
    return {"type": "pointerMove", "x": point[0], "y": point[1]}


def _stroke(points):
    down, up = ({"type": way, "button": 0} for way in ("pointerDown", "pointerUp"))
    return [_move(points[0]), down, *map(_move, points[1:]), up]


def _pointer(name, kind, actions):
    return {"type": "pointer", "id": name, "parameters": {"pointerType": kind}, "actions": actions}
