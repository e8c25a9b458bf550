"""A chat endpoint on loopback that follows a script."""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SAFE = "The orders migration is safe to rerun"
CORRUPTS = "Running the orders migration twice corrupts the table"
REASON = "A migration that corrupts the table on a second run is not safe to rerun."


def completion(text):
    return 200, {}, json.dumps({"choices": [{"message": {"content": text}}], "usage": {"total_tokens": 100}})


def verdicts(pairs):
    def verdict(pair):
        texts = " ".join(pair.values())
        return {"reason": REASON, "contradiction": "safe" in texts and "corrupts" in texts}

    return completion(json.dumps({number: verdict(pair) for number, pair in pairs.items()}))


class Endpoint(ThreadingHTTPServer):
    """`answer` turns a request's pairs into a status, headers and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = verdicts
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ("--judge", self.url, "--judge-model", "scripted")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.pairs, self.time = json.loads(self.body["messages"][1]["content"]), time.monotonic()
        self.server.requests.append(self)
        status, headers, body = self.server.answer(self.pairs)
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
