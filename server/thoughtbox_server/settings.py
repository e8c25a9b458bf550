"""A server's settings."""

from dataclasses import dataclass, field
from pathlib import Path

from thoughtbox_reasoning.semantic import Choice, Endpoint


@dataclass(frozen=True, repr=False)
class Webhook:
    url: str
    secret: bytes


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `thoughtbox serve`. A rate, size or connection limit of 0 means no limit."""

    host: str
    port: int
    data_dir: Path
    redis_url: str | None = field(default=None, repr=False)
    key: str | None = field(default=None, repr=False)
    admin_key: str | None = field(default=None, repr=False)
    old_key: str | None = field(default=None, repr=False)
    old_admin_key: str | None = field(default=None, repr=False)
    allowed_origins: tuple[str, ...] = ()
    lease_s: float
    writes_per_second: int
    max_workspace_bytes: int
    max_connections: int
    max_memory_bytes: int = 0
    semantic: Choice | None = None
    judge: Endpoint | None = None
    webhook: Webhook | None = None
