"""Messages: a channel for each problem, and one for the workspace."""

from datetime import datetime

from thoughtbox_protocol.claims import Checked
from thoughtbox_protocol.fields import Id, Name, Text
from thoughtbox_protocol.operation import Access, Listing, Page, Write, operation
from thoughtbox_protocol.records import ChannelMessage, MessageRef


class Posted(Checked, kw_only=True):
    message_id: str
    channel_message_count: int


@operation("post_message", "hub", Access.MEMBER)
class PostMessage(Write[Posted]):
    """Post to a problem's channel, or with no `problemId` to the workspace's. Its claims are checked.

    `@handle` and `@all` give those members a notice. A person's message gives one to everybody. With `to`, a
    member's id or handle, only that member gets one, though all can read the message.
    """

    workspace_id: Id
    content: Text
    problem_id: Id | None = None
    ref: MessageRef | None = None
    scope: Name | None = None
    related: bool = True
    git_branch: Name | None = None
    git_commit: Name | None = None
    to: Id | None = None


@operation("post_system_message", "hub", Access.MEMBER)
class PostSystemMessage(Write[Posted]):
    """Post as `system`. The message still records who sent it."""

    workspace_id: Id
    content: Text
    problem_id: Id | None = None
    ref: MessageRef | None = None
    scope: Name | None = None
    related: bool = True
    git_branch: Name | None = None
    git_commit: Name | None = None


class MessagePage(Page, kw_only=True):
    messages: list[ChannelMessage]


@operation("read_channel", "hub", Access.MEMBER)
class ReadChannel(Listing[MessagePage]):
    """Read a channel, oldest first; with `since`, only what was posted after that time."""

    workspace_id: Id
    problem_id: Id | None = None
    since: datetime | None = None
