"""Posting to a channel, reading it, and finding the @mentions in a message."""

import bisect
import re
from collections.abc import Sequence
from typing import NamedTuple

from thoughtbox_protocol import events
from thoughtbox_protocol.limits import MAX_LIST_ITEMS
from thoughtbox_protocol.operations.channels import (
    MessagePage,
    Posted,
    PostMessage,
    PostSystemMessage,
    ReadChannel,
)
from thoughtbox_protocol.records import ChannelMessage
from thoughtbox_server.domain.actor import SYSTEM_ID
from thoughtbox_server.domain.authors import signer
from thoughtbox_server.domain.claim_checks import emit_checked
from thoughtbox_server.domain.paging import Window
from thoughtbox_server.domain.rules import Call, Decision, Fetch
from thoughtbox_server.domain.state import State
from thoughtbox_server.domain.state.channels import Channel
from thoughtbox_server.domain.state.members import EVERYONE, Members
from thoughtbox_server.domain.timestamps import milliseconds, timestamp

_MAX_UNKNOWN_NAMED = 5
# Code spans are matched only to skip them. The lookarounds rule out email addresses, packages and decorators.
_CODE_OR_MENTION = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|(?<![\w@/.])@([A-Za-z0-9-]{1,100}+)(?![\w(]|/\w)", re.S
)


class Mentions(NamedTuple):
    """The members that a message mentions, and a warning if it has handles that match nobody."""

    agent_ids: tuple[str, ...]
    everyone: bool
    warning: str | None


def post_message(state: State, call: Call, args: PostMessage) -> Decision[Posted]:
    return _post(state, call, args)


def post_system_message(state: State, call: Call, args: PostSystemMessage) -> Decision[Posted]:
    return _post(state, call, args)


def read_channel(state: State, call: Call, args: ReadChannel) -> Fetch[MessagePage]:
    channel = _channel(state, args.problem_id)
    first = bisect.bisect_right(channel.times_ms, milliseconds(args.since)) if args.since else 0
    window, total, signed = Window.of(args, first), len(channel.seqs), signer(state)

    def build(found: Sequence[events.Event]) -> MessagePage:
        return MessagePage(messages=signed(found), next_cursor=window.next_cursor(len(found), total))

    return Fetch(window.cut(channel.seqs), build)


def find_mentions(text: str, members: Members) -> Mentions:
    """Resolve each @handle outside code. More mentions than a list may hold count as @all."""
    written = (
        dict.fromkeys(found.lower() for found in _CODE_OR_MENTION.findall(text) if found)
        if "@" in text
        else {}
    )
    handles = [each if members.with_handle(each) else each.rstrip("-") for each in written]
    known = dict.fromkeys(filter(None, map(members.with_handle, handles)))
    unknown = [f"@{each}" for each in handles if each and each != EVERYONE and not members.with_handle(each)]
    warning = (
        f"No member has the handle {', '.join(unknown[:_MAX_UNKNOWN_NAMED])}; workspace_digest lists them."
    )
    everyone = EVERYONE in handles or len(known) > MAX_LIST_ITEMS
    return Mentions(() if everyone else tuple(known), everyone, warning if unknown else None)


def _post(state: State, call: Call, args: PostMessage | PostSystemMessage) -> Decision[Posted]:
    channel = _channel(state, args.problem_id)
    mentions = find_mentions(args.content, state.members)
    if mentions.warning:
        call.warnings.append(mentions.warning)
    to = state.members.named(args.to).agent_id if isinstance(args, PostMessage) and args.to else None
    # No two messages of a channel share a time, so that reading on from `since` misses none.
    posted_ms = max(call.now_ms, channel.times_ms[-1] + 1) if channel.seqs else call.now_ms
    count = len(channel.seqs) + 1
    message_id = call.new_id()
    message = ChannelMessage(
        id=message_id,
        message_id=message_id,
        problem_id=args.problem_id,
        agent_id=call.actor.author,
        agent_name=call.actor.label,
        content=args.content,
        timestamp=timestamp(posted_ms),
        mentions=mentions.agent_ids,
        mentions_all=mentions.everyone,
        ref=args.ref,
        scope=args.scope,
        git_branch=args.git_branch,
        git_commit=args.git_commit,
        to=to,
        claims=[],
    )
    if isinstance(args, PostSystemMessage):
        message.agent_id, message.agent_name, message.sent_by = SYSTEM_ID, SYSTEM_ID, call.actor.author
    findings = yield from emit_checked(state, call, events.MessagePosted(message))
    return Posted(message_id=message_id, channel_message_count=count, **findings)


def _channel(state: State, problem_id: str | None) -> Channel:
    return state.channels[problem_id and state.problems[problem_id].id]
