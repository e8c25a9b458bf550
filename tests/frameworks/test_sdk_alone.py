"""The distribution in sdk/, as its users install it."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_it_works_with_only_its_own_dependencies_at_their_oldest(served, tmp_path):
    uv, python = ROOT / ".venv/bin/uv", tmp_path / "venv/bin/python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv"], check=True)
    install = [uv, "pip", "install", "--quiet", "--python", python, "--reinstall-package", "thoughtbox-sdk"]
    subprocess.run([*install, "--resolution", "lowest", ROOT / "sdk"], check=True)
    program = """
from importlib.metadata import distributions
from thoughtbox_client import BlockingClient, Toolkit
with BlockingClient(agent_id="ada") as ada, BlockingClient(agent_id="bo") as bo:
    toolkit = Toolkit(ada, ada.join_or_create("incident"))
    bo.post_message(bo.join_or_create("incident"), "@ada hello")
    assert "hello" in toolkit.notices()
print(*sorted(each.name for each in distributions()))
"""

    installed = subprocess.check_output([python, "-c", program], text=True, cwd=tmp_path).split()

    assert installed == ["filelock", "msgpack", "msgspec", "platformdirs", "thoughtbox-sdk", "websockets"]


def test_pyright_narrows_an_event_by_its_type(tmp_path):
    program = tmp_path / "program.py"
    program.write_text((ROOT / "tests/client/typed_program.txt").read_text())
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable, program]
    environment = os.environ | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}  # or it looks for a newer release

    report = json.loads(subprocess.run(command, capture_output=True, cwd=tmp_path, env=environment).stdout)

    wrong = [number for number, line in enumerate(program.read_text().splitlines()) if "# wrong" in line]
    assert sorted({each["range"]["start"]["line"] for each in report["generalDiagnostics"]}) == wrong, report
