"""The embedding model: an ONNX file and its tokenizer, from Hugging Face or from a folder."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_intdigest

from webmine.config import DEFAULTS, Config
from webmine.errors import UsageError, WebmineError
from webmine.store.vectors import VectorState
from webmine.utils.files import user_path

Vectors = NDArray[np.float32]

MODEL = "WEBMINE_SEMANTIC_MODEL"

_REMEMBERED = [
    name for name in DEFAULTS if name.startswith("WEBMINE_SEMANTIC_") and "THREADS" not in name
]
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_FEWEST_TOKENS = 8
# A tokenizer cuts the words of its languages into long pieces, and nonsense into short ones.
_BYTES_A_TOKEN = 3.5


def chosen_settings(config: Config, state: VectorState | None) -> dict[str, Any]:
    """Return the settings given now, over those that the crawl remembers."""
    given = {name: config[name] for name in _REMEMBERED if name in config.chosen}
    if MODEL in given and (folder := user_path(given[MODEL])).is_dir():
        given[MODEL] = str(folder.resolve())
    return {MODEL: config[MODEL]} | (state.settings if state else {}) | given


def require_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise WebmineError(
            "Search by meaning is not installed: run `pip install 'webmine[semantic]'`, "
            "or `pip install '.[semantic]'` in a checkout."
        )


def load_model(settings: Mapping[str, Any], *, anew: bool = False) -> Model:
    require_libraries()
    if anew:
        _loaded.cache_clear()
    names = ("MODEL", "ONNX", "POOLING", "QUERY_PREFIX", "PASSAGE_PREFIX", "MAX_TOKENS", "THREADS")
    return _loaded(*(settings[f"WEBMINE_SEMANTIC_{name}"] for name in names))


class Model:
    """A loaded embedding model. Threads may share one."""

    def __init__(
        self,
        name: str,
        onnx: str | None,
        pooling: str,
        query_prefix: str,
        passage_prefix: str,
        max_tokens: int,
        threads: int,
    ) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        if max_tokens < _FEWEST_TOKENS:
            raise UsageError(f"WEBMINE_SEMANTIC_MAX_TOKENS must be {_FEWEST_TOKENS} or more.")
        self._pooling, self._prefixes = pooling, (query_prefix, passage_prefix)
        files = _file(name, ["tokenizer.json"]), _file(name, [onnx] if onnx else _ONNX_FILES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(threads, os.cpu_count() or 1)
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(str(files[0])).compile()
            self._truncation = Truncation(max_length=max_tokens)
            self._session = onnxruntime.InferenceSession(
                files[1], options, providers=["CPUExecutionProvider"]
            )
            # The longest text that there will be shows now whether the model can read it.
            self.dimensions = len(self.passage("a " * min(max_tokens, 10_000)))
        except Exception as error:
            raise UsageError(
                f"The model {name} cannot embed a text ({_cause(error)}): name a text embedding "
                "model in WEBMINE_SEMANTIC_MODEL, or lower WEBMINE_SEMANTIC_MAX_TOKENS."
            ) from error
        digest = xxh3_64(repr((pooling, passage_prefix, max_tokens)).encode())
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.fingerprint = digest.hexdigest()
        """Differs between two models whose vectors cannot be compared."""

    def stamp(self, digest: bytes) -> int:
        """Return the number that stands for this model's vectors of one version of a page."""
        return xxh3_64_intdigest(digest + self.fingerprint.encode()) >> 1

    def query(self, text: str) -> Vectors:
        return self._embed(self._prefixes[0], text)

    def passage(self, text: str) -> Vectors:
        return self._embed(self._prefixes[1], text)

    def knows(self, word: str, *, whole: bool = False) -> bool:
        """Tell a word of the model's languages from random letters. If *whole*, it is one token."""
        encoding = self._tokenizer.encode(word, add_special_tokens=False, padding=None)
        tokens = self._tokenizer.decode_tokens(encoding)
        if any(token.lower() in ("[unk]", "<unk>") for token in tokens):
            return False
        return len(tokens) <= (1 if whole else max(len(word.encode()) / _BYTES_A_TOKEN, 1))

    def _embed(self, prefix: str, text: str) -> Vectors:
        """One text at a time: in a quantized model, a batch's texts change each other's vectors."""
        text = f"{prefix} {text}".strip()
        encoding = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        wanted = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        vector = self._session.run(None, wanted)[0][0].astype(np.float32)
        if vector.ndim == 2:
            vector = {"mean": vector.mean(0), "cls": vector[0], "last": vector[-1]}[self._pooling]
        unit: Vectors = vector / (np.linalg.norm(vector) or 1)
        return unit


_loaded = lru_cache(maxsize=4)(Model)


def _file(model: str, names: Sequence[str]) -> Path:
    """Return the first of these files that the model has."""
    for name in names:
        path = Path(model, name) if Path(model).is_dir() else _downloaded(model, name)
        if path and path.is_file():
            return path
    raise UsageError(
        f"The model {model} has no {' or '.join(names)}: name one in the ONNX format in {MODEL}."
    )


def _downloaded(model: str, name: str) -> Path | None:
    """Return None if the model has no such file. Hugging Face is asked only once.

    Any other failure is an error: with the next file instead, machines would differ in their model.
    """
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HFValidationError

    try:
        path = try_to_load_from_cache(model, name) or hf_hub_download(model, name)
    except HFValidationError:
        raise UsageError(
            f"The model {model!r} is no folder, and no name on Hugging Face: correct {MODEL}."
        ) from None
    except Exception as error:
        cause = error.__cause__ or error
        # By the status, since a mirror's 404 is no RemoteEntryNotFoundError.
        if getattr(getattr(cause, "response", None), "status_code", None) == 404:
            return None
        raise WebmineError(
            f"{name} of the model {model} cannot be downloaded from Hugging Face "
            f"({_cause(cause)}): check the name and the network, or set {MODEL} "
            "to a folder."
        ) from error
    return Path(path) if isinstance(path, str) else None


def _cause(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0][:150] or type(error).__name__
