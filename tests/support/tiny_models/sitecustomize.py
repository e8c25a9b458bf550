"""On PYTHONPATH, this gives a process tiny models in place of PyTorch's. All around them is the real thing.

The model is a folder. It cannot be loaded while that holds `broken`, and thinks for as long as that holds `paused`.
Each pair of claims that it is shown goes into `pairs`.
"""

import json
import re
import sys
import time
import types
import zlib
from pathlib import Path

OPPOSED = [("safe", "corrupts"), ("offline", "internet")]
WIDTH = 512


class Models:
    def __init__(self, choice):
        from thoughtbox_reasoning.semantic import CannotLoad

        self.folder = Path(choice.model)
        self.name = self.folder.name
        if (self.folder / "broken").exists():
            raise CannotLoad("the tiny model is broken.")

    def embed(self, sentences):
        """A sentence is about its first long word or identifier."""
        import numpy as np

        vectors = np.zeros((len(sentences), WIDTH), np.float32)
        for vector, sentence in zip(vectors, sentences, strict=True):
            assert "poison" not in sentence
            topic = re.search(r"\w{8,}|$", sentence.lower())[0]
            vector[zlib.crc32(topic.encode()) % WIDTH] = 1
        return vectors

    def contradiction(self, pairs):
        from thoughtbox_reasoning.semantic.judge import DENIAL

        if all(second.startswith(DENIAL) for _, second in pairs):
            return [0.01] * len(pairs)
        with (self.folder / "pairs").open("a") as shown:
            shown.write("".join(json.dumps(pair) + "\n" for pair in pairs))
        while (self.folder / "paused").exists():
            time.sleep(0.01)
        return [0.97 if _are_opposed(a, b) or _are_opposed(b, a) else 0.01 for a, b in pairs]


def _are_opposed(a, b):
    return any(one in a and other in b for one, other in OPPOSED)


sys.modules["thoughtbox_reasoning.semantic.models"] = types.ModuleType("models")
sys.modules["thoughtbox_reasoning.semantic.models"].Models = Models
