"""Unit vectors of texts and pictures from a CLIP or SigLIP model."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from blindcap.scoring.corpus import Floats
from blindcap.support import progress
from blindcap.support.cache import TextCache
from blindcap.support.errors import BlindcapError, first_line

_CACHE_VERSION = 1
_BATCH = 32


class Encoder:
    def __init__(self, name: str) -> None:
        transformers.logging.disable_progress_bar()
        # It warns of token ids in SigLIP's config that nothing uses.
        transformers.logging.get_logger("transformers.configuration_utils").setLevel("ERROR")
        try:
            model, report = transformers.AutoModel.from_pretrained(
                name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
            self._processor = transformers.AutoProcessor.from_pretrained(
                name, trust_remote_code=False
            )
        except Exception as error:  # Configs, weights and processors each fail in their own way.
            raise BlindcapError(
                f"{name} does not load as a CLIP or SigLIP model ({first_line(error)}). "
                "Give --clip-model a folder or a Hub name."
            ) from None
        if report["missing_keys"] or not hasattr(model, "get_text_features"):
            raise BlindcapError(f"{name} is no whole CLIP or SigLIP model. Give --clip-model one.")
        self._model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self.most_tokens: int = model.config.text_config.max_position_embeddings
        self.checksum = self._checksum(name)
        self._cache = TextCache("pictures", _CACHE_VERSION, self.checksum)

    def _checksum(self, name: str) -> str:
        """Of all that decides a picture's vector. The Hub's commit stands for a model's weights."""
        digest = hashlib.sha256(self._processor.image_processor.to_json_string().encode())
        settings = self._model.config.to_dict()
        digest.update(json.dumps(_without_provenance(settings), sort_keys=True).encode())
        commit = None if os.path.isdir(name) else getattr(self._model.config, "_commit_hash", None)
        for part in (
            [commit.encode()]
            if commit
            else (w.cpu().numpy() for w in self._model.state_dict().values())
        ):
            digest.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
        return digest.hexdigest()[:32]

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

    def too_long(self, texts: Sequence[str]) -> int:
        lengths = map(len, self._tokenizer(self._as_in_training(texts), verbose=False).input_ids)
        return sum(length > self.most_tokens for length in lengths)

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
            opened = {k: one for p, k in keys.items() if k not in known and (one := _opened(p))}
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


def _without_provenance(settings: dict[str, Any]) -> dict[str, Any]:
    """A config less what says only where it lies and which library wrote it."""
    return {
        name: _without_provenance(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if not str(name).startswith("_") and name != "transformers_version"
    }


def _content_key(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def _opened(path: Path) -> Image.Image | None:
    try:
        with Image.open(path) as picture:
            return picture.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
