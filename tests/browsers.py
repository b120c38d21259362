"""One small way to drive Chromium and Firefox with real clicks and keys.

Playwright drives only its own build of Firefox, so the system's is spoken to in WebDriver BiDi.
"""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

DESKTOP, TABLET, PHONE = (1400, 820), (950, 800), (390, 800)
_PATIENCE = 60
_FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .filter((node) => node.checkVisibility() && node.innerText.includes(text))"""
_KEYS = {"Tab": "\ue004", "Enter": "\ue007", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
_FIREFOX_PREFERENCES = {
    "layout.css.prefers-color-scheme.content-override": 0,  # Dark. BiDi cannot switch it yet.
    "network.dns.disabled": True,
    "general.smoothScroll": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Browser:
    """`noise` gathers errors, console messages, and requests for anything but a file."""

    def run(self, function, *arguments):
        """Call a JavaScript function in the page, and give its result."""
        call = f"(async () => JSON.stringify(await ({function})(...{json.dumps(arguments)}) ?? null))()"
        return json.loads(self.evaluate(call))

    def settle(self):
        self.run("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))")

    def open(self, path, address="", size=DESKTOP):
        self.load("about:blank")
        self.resize(*size)
        self.load(Path(path).as_uri() + address)
        self.settle()
        return self

    def go(self, address):
        self.run("(address) => { location.hash = address; }", address)
        self.settle()

    def back(self):
        self.run("() => new Promise((done) => { onpopstate = () => done(); history.back(); })")
        self.settle()

    @property
    def address(self):
        return self.run("() => location.hash")

    def each(self, selector, function, text=""):
        """A function's result for every visible element that has this text."""
        return self.run(f"(...what) => ({_FIND})(...what).map({function})", selector, text)

    def texts(self, selector):
        return self.each(selector, "(node) => node.innerText")

    def text(self, selector):
        return self.texts(selector)[0]

    def boxes(self, selector):
        return self.each(selector, "(node) => node.getBoundingClientRect()")

    def click(self, selector, text=""):
        middle = f"""(...what) => {{
            const [node] = ({_FIND})(...what);
            node.scrollIntoView({{ block: "nearest" }});
            const {{ x, y, width, height }} = node.getClientRects()[0];
            return [Math.round(x + width / 2), Math.round(y + height / 2)];
        }}"""
        self.click_at(*self.run(middle, selector, text))
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.press_key(key)
            self.settle()  # Or the next key could come before a link's page is shown.

    def wait_for(self, function):
        deadline = time.monotonic() + _PATIENCE
        while not self.run(function):
            assert time.monotonic() < deadline, function
            self.settle()


class Chromium(Browser):
    def __init__(self, page):
        self.noise = []
        self._page = page
        page.on("console", lambda message: self.noise.append(message.text))
        page.on("pageerror", lambda error: self.noise.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or self.noise.append(request.url))

    def evaluate(self, expression):
        return self._page.evaluate(expression)

    def load(self, url):
        self._page.goto(url)

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def click_at(self, x, y):
        self._page.mouse.click(x, y)

    def press_key(self, key):
        self._page.keyboard.press(key)

    def wheel(self, x, y, distance):
        self._page.mouse.move(x, y)
        self._page.mouse.wheel(0, distance)

    def schemes(self):
        """Take on each colour scheme that can be had."""
        for scheme in ("dark", "light"):
            self._page.emulate_media(color_scheme=scheme)
            yield scheme


class Firefox(Browser):
    def __init__(self, socket):
        self.noise = []
        self._socket = socket
        self._calls = 0
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send(
            "session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"], contexts=[self._context]
        )

    def evaluate(self, expression):
        reply = self._send(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def load(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def resize(self, width, height):
        self._send("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": height})

    def click_at(self, x, y):
        presses = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", {"type": "pointerMove", "x": x, "y": y}, *presses)

    def press_key(self, key):
        self._act("key", *({"type": kind, "value": _KEYS.get(key, key)} for kind in ("keyDown", "keyUp")))

    def wheel(self, x, y, distance):
        self._act("wheel", {"type": "scroll", "x": x, "y": y, "deltaX": 0, "deltaY": distance})

    def schemes(self):
        yield "dark"

    def _act(self, device, *actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self._send("input.performActions", context=self._context, actions=sources)

    def _send(self, method, **parameters):
        self._calls += 1
        self._socket.send(json.dumps({"id": self._calls, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(_PATIENCE))).get("id") != self._calls:
            event = reply["params"]
            said = event["request"]["url"] if "request" in event else event["text"]
            if not said.startswith(("file:", "data:")):
                self.noise.append(said)
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def chromium(folder):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("google-chrome") or playwright.chromium.executable_path
        if not Path(path).exists():
            pytest.skip("needs Chromium")
        yield Chromium(playwright.chromium.launch(executable_path=path).new_page(offline=True))


@contextmanager
def firefox(folder):
    connect = pytest.importorskip("websockets.sync.client").connect
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _FIREFOX_PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port", "0"]
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"HOME": str(folder)})
    try:
        deadline = time.monotonic() + _PATIENCE
        while not (address := log.read_text().partition("BiDi listening on ")[2].partition("\n")[0]):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        with connect(f"{address}/session", proxy=None, max_size=None, ping_interval=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait()
