"""Chromium and Firefox behind one small interface, with real mouse, touch and key events.

Playwright drives only its own build of Firefox, so a stock one is driven over WebDriver BiDi, which it speaks itself.
"""

import itertools
import json
import re
import subprocess
import time
from contextlib import contextmanager

from websockets.sync.client import connect

HEIGHT = 800
PATIENCE = 90


def eventually(condition):
    """Wait for something to become true. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Browser:
    def until(self, expression, seconds=PATIENCE):
        """Wait for a JavaScript expression to be true, and give its value."""
        deadline, value = time.monotonic() + seconds, None
        while time.monotonic() < deadline:
            try:
                if value := self.js(expression):
                    return value
            except Exception as error:  # The page may be changing.
                value = error
            time.sleep(0.05)
        message = self.js("document.querySelector('.qv-message, .problem')?.textContent ?? ''")
        raise AssertionError(f"{expression} stayed {value!r} at {self.js('location.href')}. {message}")

    def text(self, selector):
        return self.until(f"document.querySelector({json.dumps(selector)})?.textContent").strip()

    def shows(self, selector, text):
        self.until(f"document.querySelector({json.dumps(selector)})?.textContent.includes({json.dumps(text)})")

    def middle(self, selector):
        """Where an element is, once it has been scrolled into sight."""
        return self.until(
            f"""(async element => {{
                element.scrollIntoView({{block: "center"}});
                for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
                const box = element.getBoundingClientRect();
                return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
            }})(document.querySelector({json.dumps(selector)}))"""
        )

    def drag(self, *points):
        """With a finger on a phone, and otherwise with the mouse."""
        (self.touch if self.is_phone else self.mouse)(points)

    def click(self, selector):
        self.drag(self.middle(selector))

    def follow(self, selector):
        """Click, and wait for the next page."""
        self.js("window.left = true")
        self.click(selector)
        self.until("!window.left && document.querySelector('main') && document.readyState === 'complete'")

    def fill(self, selector, text):
        box = f"document.querySelector({json.dumps(selector)})"
        self.js(f"Object.assign({box}, {json.dumps({'value': text})}).focus()")


class Chromium(Browser):
    def __init__(self, browser, width):
        self.is_phone = width < 600
        context = browser.new_context(
            viewport={"width": width, "height": HEIGHT}, has_touch=self.is_phone, reduced_motion="reduce"
        )
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page, self.complaints, self.requests = context.new_page(), [], []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", self.complaints.append)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self._devtools = context.new_cdp_session(self.page)

    def close(self):
        self.page.context.close()

    def goto(self, url):
        self.page.goto(url)

    def js(self, expression):
        return self.page.evaluate(expression)

    def mouse(self, points):
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def touch(self, *fingers):
        for step, points in enumerate(zip(*fingers, strict=True)):
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            kind = "touchMove" if step else "touchStart"
            self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
        if step:
            # A finger that leaves while moving makes a fling, and the next tap would only stop that.
            time.sleep(0.2)
        self._devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def wheel(self, point, pixels):
        self.page.mouse.move(*point)
        self.page.mouse.wheel(0, pixels)

    def press(self, *keys):
        self.page.keyboard.press("+".join(keys))


# WebDriver's codes for keys that type nothing.
_KEYS = {"Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009", "Escape": "\ue00c", "Home": "\ue011"}
_KEYS |= {"ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015", "Delete": "\ue017"}


class Session:
    def __init__(self, socket):
        self._socket, self._numbers, self.events = socket, itertools.count(), []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120))).get("id") != number:
            self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox_session(program, profile):
    """The remote agent switches off updates, telemetry and the like by itself."""
    (profile / "user.js").write_text('user_pref("ui.prefersReducedMotion", 1);\n')
    words = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank"]
    with (profile / "log").open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + 120
            while not (found := re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", (profile / "log").read_text())):
                assert process.poll() is None and time.monotonic() < deadline, (profile / "log").read_text()
                time.sleep(0.1)
            with connect(found[0] + "/session", proxy=None, max_size=None, max_queue=None) as socket:
                yield Session(socket)
        finally:
            process.terminate()


class Firefox(Browser):
    def __init__(self, session, width):
        self.is_phone, self._session = width < 600, session
        self._tab = session.call("browsingContext.create", type="tab")["context"]
        self._call("browsingContext.setViewport", viewport={"width": width, "height": HEIGHT})
        session.events.clear()

    def _call(self, method, **params):
        return self._session.call(method, context=self._tab, **params)

    def _events(self, method):
        return [event["params"] for event in self._session.events if event.get("method") == method]

    @property
    def complaints(self):
        return [entry["text"] for entry in self._events("log.entryAdded")]

    @property
    def requests(self):
        return [sent["request"]["url"] for sent in self._events("network.beforeRequestSent") if sent["context"]]

    def close(self):
        self._call("browsingContext.close")

    def goto(self, url):
        self._call("browsingContext.navigate", url=url, wait="complete")

    def js(self, expression):
        code = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        done = self._session.call("script.evaluate", expression=code, target={"context": self._tab}, awaitPromise=True)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"]["value"])

    def _pointers(self, kind, paths):
        sources = []
        for number, points in enumerate(paths):
            first, *others = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
            actions = [first, {"type": "pointerDown", "button": 0}, *others, {"type": "pointerUp", "button": 0}]
            sources.append(
                {"type": "pointer", "id": f"{kind}{number}", "parameters": {"pointerType": kind}, "actions": actions}
            )
        self._call("input.performActions", actions=sources)

    def mouse(self, points):
        self._pointers("mouse", [points])

    def touch(self, *fingers):
        self._pointers("touch", fingers)

    def wheel(self, point, pixels):
        scroll = {"type": "scroll", "x": point[0], "y": point[1], "deltaX": 0, "deltaY": pixels}
        self._call("input.performActions", actions=[{"type": "wheel", "id": "wheel", "actions": [scroll]}])

    def press(self, *keys):
        codes = [_KEYS.get(key, key) for key in keys]
        actions = [{"type": "keyDown", "value": code} for code in codes]
        actions += [{"type": "keyUp", "value": code} for code in reversed(codes)]
        self._call("input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}])


# What follows works a viewer, in either browser.

GENERATION, POPULATION, SCALE = (f"[data-is={name}]" for name in ("generation", "population", "scale"))


def reads(browser, generation=None, population=None):
    """Wait until the first viewer has nothing in hand, and shows these figures."""
    for selector, value in ((GENERATION, generation), (POPULATION, population)):
        if value is not None:
            browser.until(f"document.querySelector('{selector}')?.title === '{value}'")
    browser.until("document.querySelector('.qv')?.getAttribute('aria-busy') === 'false'")


def lit(browser):
    """The left, top, right and bottom of the canvas's bright pixels, from its middle."""
    reads(browser)
    return browser.js("""(canvas => {
        const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        pen.drawImage(canvas, 0, 0);
        const {data, width, height} = pen.getImageData(0, 0, canvas.width, canvas.height);
        let box = [Infinity, Infinity, -Infinity, -Infinity];
        for (let i = 0; i < data.length; i += 4) {
            if (data[i] < 90) continue;
            const x = (i / 4) % width - width / 2, y = Math.floor(i / 4 / width) - height / 2;
            box = [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)];
        }
        return box;
    })(document.querySelector("canvas"))""")


def do(browser, action):
    browser.click(f"[data-do={action}]")


def go_to(browser, generation):
    browser.fill("[data-is=goal]", generation)
    browser.press("Enter")


def fits(browser):
    """Nothing sticks out of the page, no card cuts its text or breaks a name's word, and no drop-down cuts a choice."""
    assert browser.js("document.documentElement.scrollWidth <= innerWidth")
    assert not browser.js(
        "[...document.querySelectorAll('.card :is(b, small)')].filter(e => e.scrollWidth > e.clientWidth).length"
    )
    cut = browser.js("""(pen => [...document.querySelectorAll(".card b, .filters select")].flatMap(element => {
        const isMenu = element.options, style = getComputedStyle(element);
        pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
        const texts = isMenu ? [...element.options].map(option => option.text) : element.textContent.split(/[ -]/);
        const room = element.clientWidth - (isMenu ? 28 : 16);
        // Apgcodes and markup are not words.
        return texts.filter(text => room > 0 && !/[_<>]/.test(text) && pen.measureText(text).width > room);
    }))(new OffscreenCanvas(1, 1).getContext("2d"))""")
    assert not cut, cut


def in_first_screen(browser, selector):
    box = f"document.querySelector({json.dumps(selector)}).getBoundingClientRect()"
    return browser.js(f"{box}.top >= 0 && {box}.bottom <= innerHeight && {box}.right <= innerWidth")


def plays_recipe(browser):
    """Press Play once, wait for the end of the cheapest recipe's last step, and give the population there."""
    steps = "[...document.querySelectorAll('.recipe[open] [data-step]')]"
    until = browser.js(f"JSON.parse({steps}.at(-1).dataset.step).until")
    browser.middle("#recipe")
    browser.shows(f"#recipe {GENERATION}", "0")
    browser.fill("#recipe [data-is=size]", "29")
    browser.click("#recipe [data-do=play]")
    is_last = f"{steps}.at(-1).getAttribute('aria-current') === 'true'"
    browser.until(f"{is_last} && document.querySelector('#recipe {GENERATION}').title === '{until}'")
    browser.shows("#recipe [data-do=play]", "Play")
    return int(browser.text(f"#recipe {POPULATION}"))
