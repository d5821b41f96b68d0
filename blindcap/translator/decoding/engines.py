"""Choosing the decoder for a model, and the key under which its captions are cached."""

from __future__ import annotations

import os
from importlib.util import find_spec
from pathlib import Path

from blindcap.support.checksums import digest_of_files
from blindcap.support.errors import BlindcapError, require
from blindcap.translator.decoding.compact_decoder import FILES, CompactDecoder, is_compact
from blindcap.translator.decoding.decoder import Decoder
from blindcap.translator.decoding.record import SHIPPED_MODEL, ModelRecord, model_location
from blindcap.translator.decoding.settings import Decoding

_TORCH = ("torch", "transformers")
_COMPACT = ("ctranslate2", "tokenizers")
_WEIGHTS = (".safetensors", ".bin")
_SETTINGS = """
    config.json generation_config.json *token*.json *vocab*.json vocab.txt merges.txt *.model *.spm
""".split()


def can_translate() -> bool:
    return any(all(map(find_spec, packages)) for packages in (_COMPACT, _TORCH))


def _engine(location: str, decoding: Decoding) -> str:
    """The engines differ on one caption in 500, so a model that a user names stays with torch
    where that is installed, and keeps its numbers."""
    if decoding.engine:
        return decoding.engine
    if decoding.device not in (None, "cpu"):
        return "torch"
    if not all(map(find_spec, _TORCH)):
        return "ctranslate2"
    if location != model_location(SHIPPED_MODEL) or not all(map(find_spec, _COMPACT)):
        return "torch"
    import ctranslate2

    return "torch" if not decoding.device and ctranslate2.get_cuda_device_count() else "ctranslate2"


def local_folder(location: str) -> Path | None:
    """Where a compact model's files are, or would be. Those on the Hub are fetched."""
    if os.path.isdir(location):
        return Path(location)
    from blindcap.support.hub import NotInCache, fetch_optional

    try:
        paths = [fetch_optional(location, name, "model") for name in FILES]
    except NotInCache:  # Another architecture need not have them all.
        return None
    return paths[0].parent if paths[0] else None


def find_decoder(location: str, record: ModelRecord, decoding: Decoding) -> Decoder:
    if _engine(location, decoding) == "ctranslate2":
        require("Translating", *_COMPACT)
        if (folder := local_folder(location)) and is_compact(folder):
            return CompactDecoder(folder, decoding, record.max_source_length)
        if decoding.engine:
            raise BlindcapError(
                f"--engine ctranslate2 runs only the compact models that blindcap trains, and "
                f"{location} is none. Use --engine torch."
            )
    require("A GPU, or a translator that is no compact model,", *_TORCH)
    from blindcap.translator.decoding.torch_decoder import TorchDecoder

    return TorchDecoder.load(location, decoding, record.max_source_length)


def model_checksum(location: str) -> str | None:
    """Changes with the model's weights, tokenizer and settings, wherever the model lies.

    It is None if the weights are not on this machine.
    """
    folder = local_folder(location)
    paths = sorted(filter(_decides_captions, folder.iterdir())) if folder else []
    if not any(path.suffix in _WEIGHTS for path in paths):
        return None
    return digest_of_files(paths)


def _decides_captions(path: Path) -> bool:
    is_weights = path.suffix in _WEIGHTS and path.name.startswith(("model", "pytorch_model"))
    return path.is_file() and (is_weights or any(map(path.match, _SETTINGS)))
