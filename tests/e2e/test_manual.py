"""The manual's examples run as written, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import clean_environment

CHECKOUT = Path(__file__).parents[2]
README = CHECKOUT / "README.md"
PAGES = sorted([*(CHECKOUT / "docs").glob("*.md"), CHECKOUT / "CONTRIBUTING.md"])

pytestmark = pytest.mark.sqlite_only


def examples_in(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text(encoding="utf-8"), re.S)


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.S | re.M)


def links_in(page):
    """The file and the anchor of each link that stays in the checkout."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def output_of(*command, **variables):
    ended = subprocess.run(command, env=clean_environment(**variables), capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


@pytest.mark.parametrize(
    ("page", "printed"), [("README.md", "the pool isn't the bottleneck"), ("docs/sdk.md", "ada/")]
)
def test_the_first_example_runs_twice(start_server, tmp_path, page, printed):
    example = examples_in(page, "python")[0]
    variables = {"THOUGHTBOX_URL": start_server().url, "THOUGHTBOX_STATE_DIR": str(tmp_path)}

    assert len(example.splitlines()) <= 15
    for _ in range(2):
        assert printed in output_of(sys.executable, "-c", example, **variables)


def test_the_example_of_the_library_runs():
    assert "CONFLICT 1" in output_of(sys.executable, "-c", examples_in("docs/sdk.md", "python")[-1])


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = [
        (file.name, anchor)
        for file, anchor in links_in(page)
        if not file.exists() or (anchor and anchor not in anchors_in(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links_in(README)} == set()
