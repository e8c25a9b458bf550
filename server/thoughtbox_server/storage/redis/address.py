"""Reading `--redis URL`. No text made here quotes the URL, which may hold a password."""

from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from thoughtbox_server.storage.ports import StoreError

_SCHEMES = ("redis", "rediss", "redis+sentinel", "rediss+sentinel")
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SENTINEL_OPTIONS = ("sentinel_username", "sentinel_password")
_REDIS_PORT, _SENTINEL_PORT = 6379, 26379


@dataclass(frozen=True, kw_only=True)
class Address:
    """With a `service`, `hosts` are Sentinels that know its primary. The dicts are redis-py's arguments.

    `replicas` is how many must have a write before it is acknowledged. None is all that the Sentinels list as up.
    """

    hosts: list[tuple[str, int]]
    service: str | None
    db: int
    replicas: int | None
    tls: dict[str, Any]
    login: dict[str, Any] = field(repr=False)
    sentinel_login: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = _split(url.strip())
        is_tls, is_sentinel = parts.scheme.startswith("rediss"), parts.scheme.endswith("+sentinel")
        service, db = _service_and_db(parts.path, is_sentinel)
        options = _options(
            parts.query, ("replicas", *_TLS_OPTIONS * is_tls, *_SENTINEL_OPTIONS * is_sentinel)
        )
        return cls(
            hosts=_hosts(parts.netloc.rpartition("@")[2], is_sentinel),
            service=service,
            db=db,
            replicas=_replicas(options.get("replicas", "all" if is_sentinel else "0"), is_sentinel),
            tls={"ssl": True} | {name: options.get(name) for name in _TLS_OPTIONS} if is_tls else {},
            login={"username": unquote(parts.username or ""), "password": unquote(parts.password or "")},
            sentinel_login={name.removeprefix("sentinel_"): options.get(name) for name in _SENTINEL_OPTIONS},
        )

    def __str__(self) -> str:
        hosts = ",".join(f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in self.hosts)
        place = f"{self.service} (Sentinel at {hosts})" if self.service else f"at {hosts}"
        return f"Redis {place}" + (f", database {self.db}" if self.db else "")

    def without_secrets(self, text: str) -> str:
        """Redis quotes a command that it doesn't know, and that may be the login."""
        for login in (self.login, self.sentinel_login):
            text = text.replace(login["password"], "***") if login["password"] else text
        return text


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise _bad("it cannot be read; percent-encode the password, and put an IPv6 host in []") from None
    if parts.scheme not in _SCHEMES or not parts.netloc:
        raise _bad(f"it must begin with one of {', '.join(f'{each}://' for each in _SCHEMES)} and a host")
    # Otherwise the start of such a password would be taken for the host, and printed.
    if "#" in url or "@" in parts.path + parts.query:
        raise _bad("percent-encode each / ? # and @ in a password")
    if parts.username and parts.password is None:
        raise _bad("a password follows a colon, as in redis://:PASSWORD@HOST")
    return parts


def _hosts(text: str, is_sentinel: bool) -> list[tuple[str, int]]:
    try:
        listed = [urlsplit(f"//{each}") for each in text.split(",")]
        hosts = [
            (each.hostname or "", each.port or (_SENTINEL_PORT if is_sentinel else _REDIS_PORT))
            for each in listed
        ]
    except ValueError:
        raise _bad("a port is a number up to 65535") from None
    if not all(host for host, _ in hosts):
        raise _bad("a host is missing")
    if len(hosts) > 1 and not is_sentinel:
        raise _bad("only redis+sentinel:// takes several hosts")
    return hosts


def _service_and_db(path: str, is_sentinel: bool) -> tuple[str | None, int]:
    service, db = None, path.strip("/")
    if is_sentinel:
        service, _, db = db.partition("/")
        if not service:
            raise _bad("name the primary after the Sentinels, as in redis+sentinel://HOST,HOST/NAME")
    if db and not db.isdecimal():
        raise _bad("its path ends with the number of a database, or with nothing")
    return service and unquote(service), int(db or 0)


def _replicas(text: str, is_sentinel: bool) -> int | None:
    if text == "all" and is_sentinel:
        return None
    if not (text.isdecimal() and len(text) <= 2):
        raise _bad("replicas is a number up to 99, or with +sentinel it may be all")
    return int(text)


def _options(query: str, known: tuple[str, ...]) -> dict[str, str]:
    # A + in a password or a path is a +, not a form's space.
    options = dict(parse_qsl(query.replace("+", "%2B"), keep_blank_values=True))
    if not options.keys() <= set(known):
        raise _bad(
            f"it has an unknown option; any URL takes replicas, rediss takes {', '.join(_TLS_OPTIONS)}, "
            f"and +sentinel takes {', '.join(_SENTINEL_OPTIONS)}"
        )
    return options


def _bad(fault: str) -> StoreError:
    return StoreError(f"--redis is not a Redis URL: {fault}.")
