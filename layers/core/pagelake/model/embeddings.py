"""Sentence embeddings from an ONNX model, out of a folder or the Hugging Face hub."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from pagelake.model.errors import ModelStoppedError

type Vectors = npt.NDArray[np.float32]

WINDOW_TOKENS = 254
"""With its two special tokens, the length at which all-MiniLM-L6-v2 is meant to cut its input."""
_ONNX_COPIES = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
"""The same weights, quantised to a quarter of the size."""
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_POOLING_FILE = "1_Pooling/config.json"
_loading = threading.Lock()


class Embedder:
    def __init__(self, model: Path, tokenizer: Path, pools_first_token: bool) -> None:
        editable = Tokenizer.from_file(str(tokenizer))
        # As shipped, it pads and cuts every text to 128 tokens.
        editable.padding = editable.truncation = None
        self._tokenizer = editable.compile()
        self._session = onnxruntime.InferenceSession(str(model), providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._pools_first_token = pools_first_token

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Of unit length. Each text runs alone, as a quantised model's output depends on the whole batch."""
        vectors = np.stack([self._embed(text) for text in texts])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def _embed(self, text: str) -> Vectors:
        """A long text is the mean of its windows, so that its end counts too."""
        opening, *ids, closing = self._tokenizer.encode(text).ids
        windows = [ids[at : at + WINDOW_TOKENS] for at in range(0, len(ids) or 1, WINDOW_TOKENS)]
        pooled = [self._run([opening, *window, closing]) for window in windows]
        return np.asarray(
            np.average(pooled, axis=0, weights=[len(window) + 1 for window in windows]), np.float32
        )

    def _run(self, ids: list[int]) -> Vectors:
        tokens = np.array([ids], np.int64)
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return np.asarray(states[0] if self._pools_first_token else states.mean(axis=0))


def load_embedder(name: str) -> Embedder:
    with _loading:
        return _load(name)


@lru_cache(maxsize=2)
def _load(name: str) -> Embedder:
    folder = Path(name).expanduser()
    if folder.is_dir() or name.startswith((".", "/", "~")):
        finders = [partial(_from_folder, folder)]
        where = f"the folder {folder.resolve()}"
    else:
        repository = _ONNX_COPIES.get(name, name)
        finders = [partial(_from_hub, repository, True), partial(_from_hub, repository, False)]
        where = f"{repository} on the Hugging Face hub, if that can be reached,"
    for find in finders:
        if (tokenizer := find("tokenizer.json")) and (
            model := next(filter(None, map(find, _MODEL_FILES)), None)
        ):
            try:
                return Embedder(model, tokenizer, _pools_first_token(find))
            except Exception as error:  # noqa: BLE001 - both libraries raise bare exceptions for a bad file
                raise ModelStoppedError(f"cosine cannot load {name}: {error}") from None
    raise ModelStoppedError(
        f"cosine cannot load {name}: {where} has no tokenizer.json with a model.onnx or onnx/model.onnx;"
        " model_name may name a folder that has them"
    )


def _from_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _from_hub(repository: str, only_cached: bool, file: str) -> Path | None:
    # Its errors for a bad name, a missing file and a failed request are all of these two kinds.
    with suppress(OSError, ValueError):
        return Path(hf_hub_download(repository, file, local_files_only=only_cached))
    return None


def _pools_first_token(find: Callable[[str], Path | None]) -> bool:
    path = find(_POOLING_FILE)
    return bool(path and json.loads(path.read_bytes()).get("pooling_mode_cls_token"))
