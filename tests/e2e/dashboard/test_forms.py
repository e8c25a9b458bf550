"""What every form does: it keeps drafts, refuses blanks, and acts once."""

import asyncio
import json

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.sqlite_only


async def posted(team):
    messages = (await team.lead.call("read_channel", workspaceId=team.id))["messages"]
    return [message["content"] for message in messages]


async def test_a_draft_outlasts_other_views_and_a_reload_and_keeps_to_its_channel(team, show):
    await team.problem("Measure")
    page = await show("channels")
    field = page.get_by_label("Message", exact=True)
    await field.fill("Half a\nthought")
    await page.get_by_label("Who is notified").select_option(label="To @agent-b")

    await page.get_by_role("link", name="Measure").click()
    await expect(field).to_have_value("")
    await page.get_by_role("link", name="Overview").click()
    await page.reload()

    await expect(field).to_have_value("Half a\nthought")
    await page.get_by_label("Your name").fill("Dana")
    await page.get_by_role("button", name="Send").click()
    await expect(field).to_have_value("")
    (notice,) = (await team.b.call("wait"))["notices"]
    assert "Half a" in notice["text"]
    assert (await team.a.call("wait", timeout=0))["notices"] == []
    await page.reload()
    await expect(field).to_have_value("")


async def test_what_is_typed_during_a_send_is_kept(team, show):
    page = await show("channels")
    held = asyncio.Queue()

    def hold_the_reply(socket):
        def forward(frame):
            if "messageId" in json.loads(frame).get("result", {}):
                return held.put_nowait(lambda: socket.send(frame))
            return socket.send(frame)

        socket.connect_to_server().on_message(forward)

    await page.route_web_socket("**/ws", hold_the_reply)
    await page.reload()
    field = page.get_by_label("Message", exact=True)
    await page.get_by_label("Your name").fill("Dana")
    await field.fill("First.")
    await page.keyboard.press("Control+Enter")
    release = await asyncio.wait_for(held.get(), 20)
    await page.keyboard.type("Second")
    release()

    await expect(field).to_have_value("Second")
    await page.reload()
    await expect(field).to_have_value("Second")
    assert await posted(team) == ["First."]


async def test_a_blank_is_refused_by_its_label_and_a_double_click_acts_once(team, show):
    page = await show("channels")
    field, send = page.get_by_label("Message", exact=True), page.get_by_role("button", name="Send")
    await page.get_by_label("Your name").fill("Dana")
    await field.fill("  \n ")
    await send.click()
    await expect(page.get_by_role("alert")).to_have_text("Fill in “Message” first.")
    await expect(field).to_be_focused()

    await field.fill("Once")
    await send.click(click_count=1)
    await expect(field).to_have_value("")
    await field.fill("Not by the second click")
    await send.hover()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)
    await field.fill("Last")
    await send.click()

    await expect(page.locator(".message .text")).to_have_text(["Last", "Once"])


async def test_a_refusal_names_no_id_and_no_call(team, show):
    page = await show("channels")
    error = {
        "message": f"Workspace {team.id} is archived, so post_message is refused.",
        "hint": "Call archive_workspace {archived: false}. Nothing was lost.",
        "operation": "post_message",
    }

    words = await page.evaluate(
        "async (error) => (await import('./static/data/errors.js')).inPlainWords(error)", error
    )

    assert words == "That workspace is archived, so this is refused. Nothing was lost."
