"""Unit vectors of texts and pictures from a CLIP or SigLIP model."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from blindcap.models.pretrained import load_pretrained, on_device
from blindcap.reading.pictures import decoded
from blindcap.scoring.corpus import Floats
from blindcap.support import progress
from blindcap.support.cache import TextCache
from blindcap.support.checksums import digest, digest_of_files
from blindcap.support.errors import BlindcapError, first_line

_CACHE_VERSION = 1
_BATCH = 32
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_SETTINGS = ("config.json", "preprocessor_config.json", "processor_config.json")


class Encoder:
    def __init__(self, name: str, device: str | None = None) -> None:
        # It warns of token ids in SigLIP's config that nothing uses.
        transformers.logging.get_logger("transformers.configuration_utils").setLevel("ERROR")
        kind = "a CLIP or SigLIP model"
        fix = "Give --clip-model the folder or Hub name of a whole one."
        model, self._tokenizer = load_pretrained(name, transformers.AutoModel, kind, fix)
        if not hasattr(model, "get_text_features"):
            raise BlindcapError(f"{name} is not {kind}. {fix}")
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(
                name, trust_remote_code=False
            )
        except Exception as error:  # Each processor fails in its own way.
            raise BlindcapError(f"{name} has no processor ({first_line(error)}). {fix}") from None
        self._model = on_device(model, device)
        self.most_tokens: int = model.config.text_config.max_position_embeddings
        self.checksum = _checksum(name)
        self._cache = TextCache("pictures", _CACHE_VERSION, self.checksum)

    @torch.no_grad()
    def _vectors(self, method: str, inputs: Any) -> Floats:
        features = getattr(self._model, method)(**inputs.to(self._model.device))
        pooled = getattr(features, "pooler_output", features)
        vectors: Floats = torch.nn.functional.normalize(pooled.float()).cpu().numpy()
        return vectors

    def _as_in_training(self, texts: Sequence[str]) -> list[str]:
        """SigLIP 2 learned from lower-case text, and its tokenizer leaves that to the caller."""
        is_siglip = self._model.config.model_type.startswith("siglip")
        return [text.lower() if is_siglip else text for text in texts]

    def too_long(self, texts: Sequence[str]) -> list[bool]:
        lengths = map(len, self._tokenizer(self._as_in_training(texts), verbose=False).input_ids)
        return [length > self.most_tokens for length in lengths]

    def texts(self, texts: Sequence[str]) -> dict[str, Floats]:
        # SigLIP reads its vector from the last position, so it needs all of its padding.
        padding = "longest" if self._model.config.model_type == "clip" else "max_length"
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, Any] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            inputs = self._tokenizer(
                self._as_in_training(batch),
                padding=padding,
                truncation=True,
                max_length=self.most_tokens,
                return_tensors="pt",
            )
            found.update(zip(batch, self._vectors("get_text_features", inputs), strict=True))
            progress.advance(start / len(distinct))
        return found

    def pictures(self, paths: Sequence[Path]) -> dict[Path, Floats]:
        """Those that can be read. Each is embedded once, and cached by its content."""
        found, distinct = {}, sorted(set(paths))
        for start in range(0, len(distinct), _BATCH):
            keys = {
                path: key
                for path in distinct[start : start + _BATCH]
                if (key := _content_key(path))
            }
            known = self._cache.get(keys.values())
            unknown = {key: path for path, key in keys.items() if key not in known}
            opened = {k: one for k, path in unknown.items() if (one := decoded(path.read_bytes()))}
            if opened:
                inputs = self._processor.image_processor(list(opened.values()), return_tensors="pt")
                vectors = self._vectors("get_image_features", inputs)
                new = {
                    k: base64.b64encode(v.tobytes()).decode()
                    for k, v in zip(opened, vectors, strict=True)
                }
                self._cache.put(new)
                known |= new
            for path, key in keys.items():
                if key in known:
                    found[path] = np.frombuffer(base64.b64decode(known[key]), np.float32).astype(
                        float
                    )
            progress.advance(start / len(distinct))
        return found


def _checksum(name: str) -> str:
    """Of the model's files, and not of what Transformers makes of them, which its version changes.

    On the Hub, the commit stands for them.
    """
    if not os.path.isdir(name):
        return digest(Path(transformers.utils.cached_file(name, "config.json")).parent.name)
    files = sorted(Path(name).iterdir())
    weights = (path for path in files if any(map(path.match, _WEIGHTS)))
    settings = [json.loads(path.read_bytes()) for path in files if path.name in _SETTINGS]
    return digest((digest_of_files(weights), list(map(_without_provenance, settings))))


def _without_provenance(settings: dict[str, Any]) -> dict[str, Any]:
    """A config less what says only where it lies and which library wrote it."""
    return {
        name: _without_provenance(value) if isinstance(value, dict) else value
        for name, value in sorted(settings.items())
        if not str(name).startswith("_") and name != "transformers_version"
    }


def _content_key(path: Path) -> str | None:
    try:
        return digest_of_files([path])
    except OSError:
        return None
