"""Captioners of four architectures with random weights, and pictures for them."""

import json
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

COLOURS = ["red", "green", "blue", "yellow"]
THINGS = ["car", "dog", "house", "boat"]
_WORDS = [*COLOURS[:3], "yel", "##low", *THINGS, *"a the on street is here user bot . :".split()]
_SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "<image>"]
_TEMPLATE = (
    "{% for m in messages %}{{ 'user : ' if m.role == 'user' else 'bot : ' }}"
    "{% for c in m.content %}{{ '<image> ' if c.type == 'image' else c.text + ' ' }}{% endfor %}"
    "[SEP] {% endfor %}{% if add_generation_prompt %}bot :{% endif %}"
)
_LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
_IDS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
KINDS = ("chat", "blip", "git", "encoder_decoder")


def _tokenizer(is_chat):
    vocabulary = {word: number for number, word in enumerate([*_SPECIAL, *_WORDS])}
    core = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    core.pre_tokenizer, core.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    if not is_chat:
        core.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    names = ["pad_token", "bos_token", "eos_token", "unk_token"]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        extra_special_tokens={"image_token": "<image>"} if is_chat else {},
        **dict(zip(names, _SPECIAL, strict=False)),
    )


def build(kind, seed=0, spread=0.5):
    """The model, and what to save beside it. A wide `spread` makes it heed its picture."""
    torch.manual_seed(seed)
    t, tokenizer = transformers, _tokenizer(kind == "chat")
    wide = {"initializer_range": spread}
    vision = _LAYERS | wide | {"image_size": 16, "patch_size": 8}
    text = _LAYERS | wide | _IDS | {"vocab_size": len(tokenizer), "max_position_embeddings": 48}
    pictures = t.BlipImageProcessorPil(size={"height": 16, "width": 16})
    if kind == "chat":
        config = t.LlavaConfig(
            vision_config=t.CLIPVisionConfig(**vision),
            text_config=t.LlamaConfig(**text),
            image_token_index=4,
            vision_feature_layer=-1,
        )
        model = t.LlavaForConditionalGeneration(config)
        model.generation_config.suppress_tokens = [4]
        processor = t.LlavaProcessor(pictures, tokenizer, patch_size=8, chat_template=_TEMPLATE)
        return model.eval(), [processor]
    if kind == "blip":
        config = t.BlipConfig(text_config=text | {"sep_token_id": 2}, vision_config=vision, **wide)
        return t.BlipForConditionalGeneration(config).eval(), [t.BlipProcessor(pictures, tokenizer)]
    if kind == "git":
        model = t.GitForCausalLM(t.GitConfig(vision_config=vision, **text))
        return model.eval(), [t.GitProcessor(pictures, tokenizer)]
    decoder = t.GPT2Config(
        n_embd=32, n_layer=1, n_head=2, n_positions=48, vocab_size=len(tokenizer), **_IDS, **wide
    )
    config = t.VisionEncoderDecoderConfig.from_encoder_decoder_configs(
        t.ViTConfig(**vision), decoder, decoder_start_token_id=1, pad_token_id=0
    )
    return t.VisionEncoderDecoderModel(config).eval(), [pictures, tokenizer]


def save(folder, model, parts):
    for part in (model, *parts):
        part.save_pretrained(folder)
    return str(folder)


def noise(count):
    draw = np.random.default_rng(0)
    cells = (draw.integers(0, 256, (2, 2, 3), np.uint8) for _ in range(count))
    return [Image.fromarray(one).resize((16, 16), Image.Resampling.NEAREST) for one in cells]


def write_set(count=6):
    """The folder `pictures` and the file `refs.json`, with the ids 1 and up."""
    Path("pictures").mkdir()
    pictures = noise(count)
    for number, picture in enumerate(pictures, 1):
        picture.save(f"pictures/{number}.png")
    references = {
        f"{n + 1}.png": [f"a {COLOURS[n % 4]} {THINGS[n // 2 % 4]} on the street"]
        for n in range(count)
    }
    Path("refs.json").write_text(json.dumps(references))
    return pictures
