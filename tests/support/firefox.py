"""A stock Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager

from websockets.asyncio.client import connect

from tests.support.programs import find_program

START_TIMEOUT_S = 90
WAIT_TIMEOUT_S = 30


class Firefox:
    """One tab. `faults` holds its uncaught errors and what it logged as errors."""

    def __init__(self, socket):
        self.faults, self._socket, self._ids = [], socket, itertools.count()

    async def start(self):
        await self._send("session.new", capabilities={})
        await self._send("session.subscribe", events=["log.entryAdded"])
        self._context = (await self._send("browsingContext.create", type="tab"))["context"]

    async def goto(self, url):
        await self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    async def evaluate(self, expression):
        target = {"context": self._context}
        reply = await self._send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"].get("value")

    async def wait_for(self, selector, text=""):
        found = f"document.querySelector({json.dumps(selector)})?.textContent.includes({json.dumps(text)})"
        async with asyncio.timeout(WAIT_TIMEOUT_S):
            while not await self.evaluate(found):  # noqa: ASYNC110 - the page sends no event for this
                await asyncio.sleep(0.05)

    async def type(self, selector, text):
        await self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        keys = [{"type": step, "value": key} for key in text for step in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keyboard", "actions": keys}]
        await self._send("input.performActions", context=self._context, actions=actions)

    async def _send(self, method, **params):
        await self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (frame := json.loads(await self._socket.recv()))["type"] == "event":
            if frame["params"]["level"] == "error":
                self.faults.append(frame["params"]["text"])
        assert frame["type"] == "success", frame
        return frame["result"]


@asynccontextmanager
async def firefox(profile):
    path = find_program("firefox-esr", apt="firefox-esr")
    # With no names resolved and no proxy, it reaches only the loopback address that it is given.
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
    flags = ["--headless", "--no-remote", "--profile", str(profile), "--remote-debugging-port", "0"]
    process = await asyncio.create_subprocess_exec(path, *flags, stderr=asyncio.subprocess.PIPE)
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            await process.stderr.readuntil(b"WebDriver BiDi listening on ")
            url = (await process.stderr.readline()).decode().strip()
        async with connect(f"{url}/session", proxy=None, ping_interval=None) as socket:
            browser = Firefox(socket)
            await browser.start()
            yield browser
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()
