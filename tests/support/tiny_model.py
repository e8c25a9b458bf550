"""The test's side of the tiny models in `tiny_models/`."""

import json
import os
from pathlib import Path

SAFE = "the migration is safe to rerun"
CORRUPTS = "running the migration twice corrupts the table"


class TinyModel:
    def __init__(self, parent):
        self.folder = parent / "tiny-nli"
        self.folder.mkdir()
        paths = (str(Path(__file__).with_name("tiny_models")), os.environ.get("PYTHONPATH"))
        self.env = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        self.flags = ("--semantic", self.folder)
        self.paused, self.broken = self.folder / "paused", self.folder / "broken"

    def pairs(self):
        """All that any worker has been asked to judge."""
        shown = self.folder / "pairs"
        return [tuple(json.loads(line)) for line in shown.read_text().splitlines()] if shown.exists() else []
