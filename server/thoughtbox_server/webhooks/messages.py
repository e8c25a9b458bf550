"""A webhook's body and signature. They follow Standard Webhooks, and the body's `text` is for Slack."""

import base64
import hmac
import html
import re

import msgspec

from thoughtbox_protocol.operations.people import Attention
from thoughtbox_reasoning import terminal_safe

_TYPES = {
    "question": ("question_asked", "Question from {who}"),
    "conflict": ("conflict_detected", "Conflict ({status}) involving {who}"),
    "clash": ("clash_detected", "Clashing edits by {who}"),
    "proposal": ("proposal_waiting", "Proposal by {who} waits for someone to {status}"),
    "lease": ("lease_expired", "The lease of {who} ran out"),
}
_MENTION = re.compile(r"(?<![^\W_])@(?=\w)")


class Subject(msgspec.Struct, frozen=True):
    """All that a body says, but for the item's text, which is in the event at `text_seq`."""

    workspace_id: str
    workspace_name: str
    seq: int
    at: str
    item: Attention
    text_seq: int


def body_of(subject: Subject, text: str) -> bytes:
    item = msgspec.structs.replace(subject.item, text=text)
    event_type, headline = _TYPES[item.kind]
    headline = headline.format(who=", ".join(item.handles), status=item.status)
    about = {"workspaceId": subject.workspace_id, "workspaceName": subject.workspace_name, "seq": subject.seq}
    return msgspec.json.encode(
        {
            "type": event_type,
            "timestamp": subject.at,
            "data": about | msgspec.to_builtins(item),
            "text": _chat_text(f"[{subject.workspace_name}] {headline}: {item.text}"),
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
        }
    )


def signature(secret: bytes, message_id: str, timestamp: int, body: bytes) -> str:
    digest = hmac.digest(secret, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _chat_text(text: str) -> str:
    """Slack reads mentions and links in angle brackets. Chats that copy its format also read a bare @channel,
    which a zero-width space breaks up.
    """
    return _MENTION.sub("@\u200b", html.escape(terminal_safe(" ".join(text.split())), quote=False))
