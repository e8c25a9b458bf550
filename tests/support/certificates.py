"""A TLS certificate for tests."""

import subprocess

from tests.support.programs import find_program


def self_signed(folder):
    """The files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "test.crt", folder / "test.key"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [find_program("openssl", apt="openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key
