"""Connecting coding agents' hosts: their configuration files, their hooks, and the local server they share.

`thoughtbox hook` runs after every tool call of every agent, so on Linux it imports only the standard library.
"""

HOST_NAMES = ("claude", "codex", "gemini", "cursor")
