import pytest

from thoughtbox_server.storage.ports import StoreError
from thoughtbox_server.storage.redis.address import Address


@pytest.mark.parametrize(
    ("url", "described"),
    [
        ("redis://cache", "Redis at cache:6379"),
        (" REDIS://:hunter2@cache:7000/3\n", "Redis at cache:7000, database 3"),
        ("rediss://ada:hunter2@[::1]/?ssl_ca_certs=/etc/ca.pem", "Redis at [::1]:6379"),
        (
            "redis+sentinel://:hunter2@a,[::1]:1/main/2?sentinel_password=hunter2",
            "Redis main (Sentinel at a:26379,[::1]:1), database 2",
        ),
    ],
)
def test_an_address_is_described_without_its_password(url, described):
    address = Address.parse(url)
    assert str(address) == described
    assert "hunter2" not in repr(address)


def test_passwords_are_percent_decoded():
    address = Address.parse("redis+sentinel://a%40b:p%2F+:@x@host/main?sentinel_password=q+%26")
    assert address.login == {"username": "a@b", "password": "p/+:@x"}
    assert address.sentinel_login == {"username": None, "password": "q+&"}


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("hunter2@cache:6379", "must begin with"),
        ("http://:hunter2@cache", "must begin with"),
        ("redis://hunter2@cache", "follows a colon"),
        ("redis://hunter2:12/34@cache", "percent-encode"),
        ("redis://:hunter2#x@cache", "percent-encode"),
        ("redis://:hunter2?x@cache", "percent-encode"),
        ("redis://:[hunter2@cache", "percent-encode"),
        ("redis://:hunter2", "a port is a number"),
        ("redis://:hunter2@", "a host is missing"),
        ("redis://a,b", "several hosts"),
        ("redis://cache/hunter2", "number of a database"),
        ("redis://cache?password=hunter2", "unknown option"),
        ("redis://cache?ssl_ca_certs=hunter2", "unknown option"),
        ("redis+sentinel://:hunter2@a,b", "name the primary"),
        ("redis://cache?replicas=all", "replicas is a number"),
        ("redis+sentinel://a/main?replicas=hunter2", "replicas is a number"),
    ],
)
def test_a_bad_url_is_explained_and_not_quoted(url, fix):
    with pytest.raises(StoreError, match=fix) as refusal:
        Address.parse(url)
    assert "hunter2" not in str(refusal.value)
