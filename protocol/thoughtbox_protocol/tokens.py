"""Generating tokens. The server does this, and so may a client that wants `register` to be safe to retry."""

import secrets


def new_token() -> str:
    return f"tbx_{secrets.token_urlsafe(32)}"
