"""`POST /call` with nothing but the standard library."""

import http.client
import json
from typing import Any
from urllib.parse import urlsplit

TIMEOUT_S = 2.0

Fields = dict[str, Any]
# A token, or a token and the id of the delegate that signs the call.
Credentials = str | list[str] | None


class NoAnswer(Exception):
    """`code` is the server's error code, or `unavailable` if no Thoughtbox server answered."""

    def __init__(self, reason: str, code: str = "unavailable") -> None:
        super().__init__(reason)
        self.code = code


class NotThoughtbox(NoAnswer):
    """The peer was silent, hung up, or answered in another protocol."""


def post(urls: list[str], credentials: Credentials, operation: str, **args: Any) -> Fields:
    """The result from the first node that can give one."""
    bearer, delegate = credentials if isinstance(credentials, list) else (credentials, None)
    if delegate and not args.get("agentId"):
        args["agentId"] = delegate
    body = json.dumps({"operation": operation, "args": args}).encode()
    failure = NoAnswer("there is no server to ask")
    for url in urls:
        try:
            reply = json.loads(_exchange(url, bearer, body, TIMEOUT_S + args.get("timeout", 0)))
            if "result" in reply:
                return dict(reply["result"])
            failure = NoAnswer(reply["error"]["message"], reply["error"]["code"])
        except (TimeoutError, ConnectionResetError, BrokenPipeError) as error:
            failure = NotThoughtbox(error.strerror or str(error))
        except OSError as error:
            failure = NoAnswer(error.strerror or str(error))
        except (http.client.HTTPException, ValueError, LookupError, TypeError):
            failure = NotThoughtbox("what answers there is not Thoughtbox")
        if failure.code != "unavailable":
            break
    raise failure


def _exchange(url: str, bearer: str | None, body: bytes, timeout_s: float) -> bytes:
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = kind(parts.netloc, timeout=timeout_s)
    try:
        headers = {"Authorization": f"Bearer {bearer}".encode()} if bearer else {}
        connection.request("POST", f"{parts.path}/call", body, headers)
        return connection.getresponse().read()
    finally:
        connection.close()
