"""What frameworks, editors and type checkers learn from the SDK."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import get_type_hints

import pytest

from thoughtbox_client import BlockingClient, Client
from thoughtbox_protocol.operations import OPERATIONS


@pytest.mark.parametrize("kind", [Client, BlockingClient])
def test_every_operation_has_a_method_whose_hints_signature_and_help_agree(kind):
    for name, declaration in OPERATIONS.items():
        method = getattr(kind, name)
        _, *parameters = inspect.signature(method).parameters.values()
        assert [each.name for each in parameters] == list(declaration.args.__struct_fields__)
        hints = {each.name: each.annotation for each in parameters} | {"return": declaration.result}
        assert get_type_hints(method) == hints
        assert inspect.iscoroutinefunction(method) == (kind is Client)
        assert "msgspec" not in str(inspect.signature(method))
        assert not re.search(r"\b[a-z]+[A-Z]", method.__doc__), name
    assert "`next_thought_needed=False` leaves you" in kind.thought.__doc__


def test_mypy_knows_each_methods_types_and_narrows_an_event_by_its_type(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(Path(__file__).with_name("typed_program.txt").read_text())

    report = subprocess.run([sys.executable, "-m", "mypy", program], capture_output=True, text=True).stdout

    wrong = [number for number, line in enumerate(program.read_text().splitlines(), 1) if "# wrong" in line]
    assert sorted({int(each) for each in re.findall(r":(\d+): error:", report)}) == wrong, report
