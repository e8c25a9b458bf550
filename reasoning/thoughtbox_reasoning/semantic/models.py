"""Loads and runs the two PyTorch models: a sentence embedder, and an NLI classifier for pairs."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from . import CannotLoad, Choice

MAX_TOKENS = 256
MAX_THREADS = 4
_MAX_REASON_CHARS = 200


class Models:
    def __init__(self, choice: Choice) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        huggingface_hub.logging.set_verbosity_error()
        if sys.stderr.isatty():
            huggingface_hub.utils.enable_progress_bars()  # for a download
        if "OMP_NUM_THREADS" not in os.environ:
            torch.set_num_threads(min(max((os.cpu_count() or 1) // 2, 1), MAX_THREADS))
        folder = Path(choice.model).expanduser()
        # Agents are told the name, and have no business with the server's paths.
        self.name = Path(os.path.normpath(folder.absolute())).name if folder.is_dir() else choice.model
        self._judge = _Model(choice.model, transformers.AutoModelForSequenceClassification)
        labels = {label.casefold(): at for at, label in self._judge.network.config.id2label.items()}
        if "contradiction" not in labels:
            raise CannotLoad(
                f"{choice.model!r} is not an NLI model: it has no label 'contradiction'. Choose one that has."
            )
        self._contradiction = labels["contradiction"]
        self._embedder = _Model(choice.embedder, transformers.AutoModel)

    def embed(self, sentences: Sequence[str]) -> Any:
        """An array with a unit vector for each sentence."""
        tokens, output = self._embedder.run(list(sentences))
        summed = (output.last_hidden_state * tokens["attention_mask"].unsqueeze(-1)).sum(1)
        return torch.nn.functional.normalize(summed).numpy()

    def contradiction(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each pair, the probability that the second is false if the first is true."""
        _, output = self._judge.run(*map(list, zip(*pairs, strict=True)))
        return list(output.logits.softmax(-1)[:, self._contradiction].tolist())


class _Model:
    def __init__(self, name: str, kind: Any) -> None:
        folder = Path(name).expanduser()
        if not folder.is_dir() and name.startswith(("/", ".", "~")):
            raise CannotLoad(
                f"there is no folder {name!r}. Give a model's folder, or its name on Hugging Face."
            )
        source = str(folder) if folder.is_dir() else name
        try:
            # Weights only, never a model's own code. Half precision is slow on a CPU.
            self.network = kind.from_pretrained(source, dtype=torch.float32, trust_remote_code=False)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        except Exception as error:  # each library beneath has kinds of its own
            reason = str(error).strip().partition("\n")[0][:_MAX_REASON_CHARS].rstrip(".")
            raise CannotLoad(
                f"cannot load the model {name!r} ({reason}). "
                "Check its name and the way to Hugging Face, or give a folder that holds it."
            ) from None

    def run(self, *texts: list[str]) -> tuple[Any, Any]:
        tokens = self._tokenizer(
            *texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        with torch.inference_mode():
            return tokens, self.network(**tokens)
