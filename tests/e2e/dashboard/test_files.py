import re
import urllib.error
import urllib.request

import pytest

pytestmark = pytest.mark.sqlite_only


def get(server, path, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(urllib.request.Request(server.url + path, headers=headers))
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.headers, response.read().decode()


def test_the_page_and_all_it_names_answer_without_a_key_under_a_strict_policy(start_server):
    server = start_server("--key", "register-key")
    named = re.findall(r'(?:src|href)="([^"]+)"', get(server, "/")[2])

    assert "static/main.js" in named
    for path in ["", *named]:
        status, headers, _ = get(server, f"/{path}")
        assert status == 200, path
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in headers["Content-Security-Policy"]


def test_an_unchanged_file_is_not_sent_again(server):
    tag = get(server, "/static/main.js")[1]["ETag"]

    assert get(server, "/static/main.js", **{"If-None-Match": tag})[0] == 304
    assert get(server, "/static/data/link.js", **{"If-None-Match": tag})[0] == 200


@pytest.mark.parametrize(
    "path", ["/static/", "/static/../__init__.py", "/static/%2e%2e/__init__.py", "/static/%00"]
)
def test_nothing_else_is_served(server, path):
    assert get(server, path)[0] == 404
