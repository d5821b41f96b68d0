"""Whether the captions describe images or clips, for the report's wording alone."""

from __future__ import annotations

import re

from blindcap.scoring.inputs import References

_CLIP_FILE = re.compile(r"(?i)\.(wav|flac|mp3|ogg|m4a|mp4|avi|mkv|webm)$")
_OF_SOUND = re.compile(
    r"\b(sounds?|noises?|heard|loud(ly)?|speaks?|speaking|speech|talks|followed by|hum(s|ming)?"
    r"|chirp(s|ing)?|bark(s|ing)?|rustl(es|ing)|beep(s|ing)?)\b"
)
# Far more of AudioCaps' and Clotho's captions have such a word, and far fewer of COCO's.
_SHARE_OF_SOUND = 0.25
_SAMPLE = 500


def captioned_item(references: References) -> str:
    texts = references.texts.tokens
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    of_sound = sum(bool(_OF_SOUND.search(text)) for text in sample)
    is_sound = of_sound > _SHARE_OF_SOUND * len(sample)
    return "clip" if is_sound or _CLIP_FILE.search(references.image_ids[0]) else "image"
