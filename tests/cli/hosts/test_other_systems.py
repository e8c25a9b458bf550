"""The code for macOS and Windows, run here with the system's name and its refusals imitated."""

import fcntl
import os
import resource
import subprocess
import sys

import psutil
import pytest

from thoughtbox_cli.hosts import processes
from thoughtbox_client import disk
from thoughtbox_server import serve


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_the_host_is_found_behind_a_shell(platform):
    script = (
        "import sys, psutil; from thoughtbox_cli.hosts.processes import host_pid;"
        f"sys.platform = '{platform}'; sys.executable = 'elsewhere'; print(host_pid())"
    )
    found = subprocess.check_output(["sh", "-c", '"$0" -c "$1"; exit', sys.executable, script])

    assert int(found) == os.getpid()


def test_on_windows_a_bridge_that_has_ended_is_not_alive(monkeypatch):
    with psutil.Popen(["true"]) as ended:
        pass
    monkeypatch.setattr(sys, "platform", "win32")

    assert (processes.is_alive(os.getpid()), processes.is_alive(ended.pid)) == (True, False)


def test_the_open_file_limit_is_raised_where_infinity_is_refused(monkeypatch):
    limits = [256, resource.RLIM_INFINITY]

    def set_limit(kind, wanted):
        if not 0 < wanted[0] <= 61_440:
            raise ValueError("current limit exceeds maximum limit")
        limits[:] = wanted

    monkeypatch.setattr(resource, "getrlimit", lambda kind: tuple(limits))
    monkeypatch.setattr(resource, "setrlimit", set_limit)
    serve._allow_open_files()

    assert limits == [32_768, resource.RLIM_INFINITY]


@pytest.mark.parametrize(("is_refused", "expected"), [(False, ["full"]), (True, ["full", "plain"])])
def test_on_macos_a_sync_reaches_the_disk_where_it_can(is_refused, expected, monkeypatch):
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if is_refused:
            raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
        patch.setattr(fcntl, "fcntl", control)
        patch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
        disk.sync_file(0)

    assert calls == expected
