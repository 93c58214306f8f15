"""Chromium and Firefox behind one small interface, with a person's keys and mouse.

Playwright drives Chromium. Debian's Firefox is too old for it, and gets plain WebDriver BiDi.
"""

import contextlib
import itertools
import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}
PATIENCE_SECONDS = 60
SCREEN = (1400, 900)
_KEY_CODES = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Backspace": "\ue003",
}
_HELPERS = """
const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const awaitsBox = () => typeof station === "object" && (station.busy || station.sitting?.saving);
const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
"""


class Window:
    """A subclass gives `open`, `reload`, `resize`, `press`, `type`, `drag` and `close`."""

    def run(self, expression):
        """The value of a JavaScript expression, in which `$` and `$$` find elements."""
        wrapped = (
            f"(async () => {{ {_HELPERS} return JSON.stringify(await ({expression}) ?? null) }})()"
        )
        return json.loads(self._evaluate(wrapped))

    def wait(self, expression):
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not (value := self.run(expression)):
            assert time.monotonic() < give_up, f"{expression}\n{self.run('$(`#root`)?.innerText')}"
            time.sleep(0.03)
        return value

    def see(self, text, within="body"):
        self.wait(f"$$({within!r}).some((one) => one.innerText.includes({json.dumps(text)}))")

    def locate(self, selector, text=""):
        """The box of the first such element that has the text, once it has stopped moving."""
        found = f"$$({selector!r}).find((one) => one.textContent.includes({json.dumps(text)}))"
        self.wait(f"Boolean({found}) && !awaitsBox()")
        self.run(f"{found}.closest('svg') || {found}.scrollIntoView({{ block: 'nearest' }})")
        earlier = None
        while (box := self.run(f"(await painted(), {found}.getBoundingClientRect())")) != earlier:
            earlier = box
        return box

    def click(self, selector, text=""):
        box = self.locate(selector, text)
        self.drag((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))


class ChromiumWindow(Window):
    def __init__(self, browser):
        self.page = browser.new_page(viewport=dict(zip(("width", "height"), SCREEN, strict=True)))
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.open, self.reload, self.close = self.page.goto, self.page.reload, self.page.close
        self.type, self._evaluate = self.page.keyboard.type, self.page.evaluate

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def press(self, *chords):
        for chord in chords:
            self.page.keyboard.press(chord)

    def drag(self, start, *path):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for point in path:
            self.page.mouse.move(*point)
        self.page.mouse.up()


class FirefoxWindow(Window):
    def __init__(self, send):
        self._context = send("browsingContext.create", type="window")["context"]
        self._send = send
        self.resize(*SCREEN)

    def _ask(self, method, **parameters):
        return self._send(method, context=self._context, **parameters)

    def open(self, url):
        self._ask("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", wait="complete")

    def close(self):
        self._ask("browsingContext.close")

    def resize(self, width, height):
        self._ask("browsingContext.setViewport", viewport={"width": width, "height": height})

    def _evaluate(self, expression):
        target = {"context": self._context}
        reply = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def _perform(self, device, actions):
        self._ask(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _strike(self, chords):
        self._perform(
            "key",
            [
                {"type": motion, "value": _KEY_CODES.get(key, key)}
                for keys in chords
                for motion, order in (("keyDown", keys), ("keyUp", keys[::-1]))
                for key in order
            ],
        )

    def press(self, *chords):
        self._strike([re.split(r"(?<=.)\+", chord) for chord in chords])

    def type(self, text):
        self._strike([[character] for character in text])

    def drag(self, *path):
        first, *later = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in path)
        down, up = ({"type": motion, "button": 0} for motion in ("pointerDown", "pointerUp"))
        self._perform("pointer", [first, down, *later, up])


@contextlib.contextmanager
def start_chromium():
    """Gives a function that opens a window."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which(PROGRAMS["chromium"]))
        yield lambda: ChromiumWindow(browser)


@contextlib.contextmanager
def start_firefox():
    from websockets.sync.client import connect

    numbers = itertools.count()

    def send(method, **parameters):
        socket.send(
            json.dumps({"id": (number := next(numbers)), "method": method, "params": parameters})
        )
        while (reply := json.loads(socket.recv(2 * PATIENCE_SECONDS))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Whatever Firefox itself would fetch goes to a closed port of this machine.
        proxy = {"type": 1, "socks": "127.0.0.1", "socks_port": 1, "socks_remote_dns": True}
        preferences = {f"network.proxy.{name}": value for name, value in proxy.items()}
        preferences |= {"network.proxy.failover_direct": False, "fission.autostart": False}
        lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
        Path(profile, "user.js").write_text("".join(lines))
        command = [
            PROGRAMS["firefox"],
            "--headless",
            "--profile",
            profile,
            "--remote-debugging-port=0",
        ]
        log = Path(profile, "log")
        with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
            try:
                while not (address := re.search(r"ws://\S+:\d+(?=\s)", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.05)
                how = {"proxy": None, "max_size": None, "ping_interval": None}
                with connect(
                    f"{address[0]}/session", open_timeout=PATIENCE_SECONDS, **how
                ) as socket:
                    send("session.new", capabilities={})
                    yield lambda: FirefoxWindow(send)
            finally:
                process.kill()
