"""A worker's tests share one Chromium. It belongs to an event loop, so they and their async fixtures share that too."""

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.support.browser import chromium, new_page
from tests.support.team import Team
from tests.support.wire import PATIENCE_S, wires

expect.set_options(timeout=PATIENCE_S * 1000)


def pytest_itemcollected(item):
    if pytest_asyncio.is_async_test(item):
        item.add_marker(pytest.mark.asyncio(loop_scope="session"), append=False)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest_asyncio.fixture(loop_scope="session")
async def connect():
    async with wires() as open_wire:
        yield open_wire


@pytest_asyncio.fixture(loop_scope="session")
async def team(connect, server):
    return await Team.assemble(connect, server)


@pytest_asyncio.fixture(loop_scope="session")
async def visit(browser):
    """Opens a URL in a fresh profile. An uncaught error or a breach of the page's policy fails the test."""
    faults = []

    async def open_page(url, **options):
        page = await new_page(browser, faults, **options)
        await page.goto(url)
        return page

    yield open_page
    for context in browser.contexts:
        await context.close()
    assert faults == []


@pytest.fixture
def show(visit, server, team):
    """Opens a view of the team's workspace, and waits until it is live."""

    async def open_view(view="overview", **options):
        page = await visit(f"{server.url}/#/{team.id}/{view}", **options)
        await expect(page.locator(".tabs")).to_be_visible()
        await expect(page.locator(".connection")).to_have_text("Live")
        return page

    return open_view
