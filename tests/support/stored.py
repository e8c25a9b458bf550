"""What a server's store holds, for tests that a text is gone from it."""


def stored_bytes(server, request):
    if not server.redis_url:
        return b"".join(each.read_bytes() for each in server.data.iterdir())
    with request.getfixturevalue("shared_redis").client(int(server.redis_url.rpartition("/")[2])) as redis:
        readers = {b"stream": redis.xrange, b"hash": redis.hgetall, b"string": redis.get}
        return repr([readers.get(redis.type(key), repr)(key) for key in redis.scan_iter()]).encode()
