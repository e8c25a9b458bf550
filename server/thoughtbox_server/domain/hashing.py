"""Tokens and invites are stored, and compared, only as hashes."""

import hashlib


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
