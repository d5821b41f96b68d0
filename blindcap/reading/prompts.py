"""What stands around a model's answer: the prompt that it echoes, and its own pleasantries."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from blindcap.reading.markup import END_OF_TURN
from blindcap.reading.reasoning import REASONING_OPENS

_MODELS_TURN = re.compile(
    r"<\|(?:im_)?start\|>assistant|(?i:<[|｜]assistant[|｜]>):?|<(?:start_of_turn|\|turn)>model"
    r"|\[/INST\]|<\|(?:start_header_id|header_start)\|>assistant<\|\w+\|>"
    r"|### ?(?:Response|Assistant):|(?:^|\n) ?(?:ASSISTANT|Assistant):|(?:^|\n)assistant *\n"
)
# These are ordinary words too, unless a chat has begun.
_CHAT_BEGINS = re.compile(
    r"(?:\s|<[^<>]*>)*(?:(?:user|system)\s*\n|(?:User|Human|System|Question):|A chat between)"
    r"|.*?\bUSER:",
    re.DOTALL,
)
_TURN_IN_A_CHAT = re.compile(r"(?:ASSISTANT|Assistant|Answer):|assistant *\n|\nmodel *\n")
_USERS_TURN = re.compile(
    r"\bUSER:|(?:^|\n|(?<=[>#])) ?(?:User|Human):|<\|im_start\|>user|<start_of_turn>user|\[INST\]"
)

_PICTURE = r"(?:image|picture|photo(?:graph)?|scene|video|clip|audio)s?"
_REQUEST = re.compile(
    r"(?i)\s*(?:<image>\s*)*(?:"
    r"(?:(?:please|can you|could you|\w+ly) )*(?:describe|caption|write|generate|provide|give"
    r"|summari[sz]e|explain|tell me)\b (?:an?|the|this|these|me|what|in|it|one|briefly)\b"
    rf"(?=[^.?!:\n]*\b(?:{_PICTURE}|caption|description|briefly|in detail)\b)[^.?!:\n]*[.?!:\n]"
    rf"|what(?:['’]s| is| are| do| does| can)\b[^.?!\n]*\b(?:{_PICTURE}|you see)\b[^.?!\n]*\?"
    r"|(?:caption|describe) en\n|a photography of\b)"  # PaliGemma's tasks, and BLIP's usual prefix.
    r"(?=\s*\S)"
)
# What stands before a caption's first break, where more text follows.
_OPENING = re.compile(r"\s*(\S.{0,300}?(?:\n|[:?!.](?=\s)|[。？：]))\s*(?=\S)")
_READS_AS_PROMPT = re.compile(
    r"(?i)^\W*(?:please |\w+ly )?(?:describe|write|generate|provide|give|tell|explain|summari[sz]e"
    r"|analy[sz]e|list|create|produce|compose|output|look|identify|answer|respond|keep|be|use|do"
    r"|focus|include|mention|avoid|you are|your task)\b|[?？]$"
    r"|beschreibe|décri[sv]|describa|descrivi|descreva|опиши|请|してください|설명해"
)
_FEWEST_WITH_PROMPT = 3
_SAMPLE = 300

_ASSENT = r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|no problem|got it)"
_ANSWER = (
    r"(?:captions?|descriptions?|summary|breakdown|overview|analysis|sentence|alt[ -]text|answer"
    r"|response|report|json|attempt|what(?: I| the| is|['’]s)|details)"
)
_CLAUSE = r"[^\n:.!]{0,150}"
_LEAD_INS = (
    # Sure! I'll describe it.
    rf"(?:{_ASSENT}[!,.]\s*)+(?:(?:here|I|let)\b{_CLAUSE}(?::|[.!](?=\s*\n))"
    rf"|(?:I|let)\b{_CLAUSE}(?:describ|help|caption){_CLAUSE}[.!])?",
    # Here is a short caption for the image:
    r"(?:based on [^\n,]{1,40}, )?(?:here(?:['’]s| is| are)|below is|the following is) "
    rf"(?:(?:[\w,'’-]+ ){{0,6}}?{_ANSWER}\b{_CLAUSE}(?::|[.!](?=\**\s*\n))|(?:one|it) ?:)",
    r"here (?:you go|it is)[:.!]",
    rf"I(?:['’]d| would|['’]m| am) (?:be )?(?:happy|glad) to {_CLAUSE}[:.!]",
    rf"(?:I(?:['’]d| would) (?:describe|caption)|(?:the|this) {_PICTURE} c\w+ be (?:descri|capti))"
    rf"{_CLAUSE}:",
    # Detailed description:
    r"(?:(?:the|an?|my|image|photo|short|brief|detailed|final|suggested|possible|good|suitable"
    r"|fitting|concise) ){0,3}"
    rf"(?:caption|description|answer|response|alt[ -]text)(?: (?:of|for) (?:the|this) {_PICTURE})?"
    r"(?: (?:is|could be|would be))?(?:\**:|\** *\n)",
    r"(?:好的，)?(?:hier ist|voici|aquí (?:tienes|está)|ecco|aqui está|以下是|这是)"
    r"[^\n:：]{0,60}?(?:beschreibung|unterschrift|descri|légende|描述)[^\n:：]{0,80}[:：]",
)
_LEAD_IN = re.compile(rf"(?i)[\s*#]*(?:{'|'.join(_LEAD_INS)})(?:\*+(?=\s))?(?=\s*\S)")
_SIGN_OFF = re.compile(
    r"(?i)(?:(?<=[.!?\"”])\s+|\n\s*)(?:(?:please )?let me know (?:if|whether)|I hope (?:this|that) "
    r"(?:\w+ )?help|hope this helps|would you like me to|do you want me to|is there anything else"
    r"|if you(?:['’]d| would)? (?:like|want|need|have)\b[^\n.]*(?:let me know|feel free)"
    r"|[*_(]*note\**: (?:I|as an AI)\b)[^\n]*\s*$|\s\((?:word count: \d+|\d+ words)\)\s*$"
)


def models_turn(text: str) -> str:
    """Of a whole chat, the model's first reply."""
    if REASONING_OPENS.match(text.lstrip()):  # Reasoning may quote a chat.
        return text
    begun = _MODELS_TURN.search(text) or (_CHAT_BEGINS.match(text) and _TURN_IN_A_CHAT.search(text))
    if not begun:
        return text
    asked = _USERS_TURN.search(text)
    # A model may answer without an echo, and then go on to invent the next turn.
    before = text[: asked.start()] if asked and asked.start() < begun.start() else ""
    if END_OF_TURN.search(before) and not re.match(r"\s*(<|system\b)", before):
        return before
    return _USERS_TURN.split(text[begun.end() :])[0]


def without_request(text: str) -> str:
    """
    >>> without_request("Describe the image in detail. A dog runs.")
    ' A dog runs.'
    """
    request = _REQUEST.match(text)
    return text[request.end() :] if request else text


def without_pleasantries(text: str) -> str:
    """
    >>> without_pleasantries("Sure! Here's a caption: A dog. Let me know if you need more.")
    ' A dog.'
    """
    for _ in range(3):  # As in "Sure! Here is a caption: Caption: ..."
        if not (lead_in := _LEAD_IN.match(text)):
            break
        text = text[lead_in.end() :]
    sign_off = _SIGN_OFF.search(text, max(0, len(text) - 400))
    return text[: sign_off.start()] if sign_off else text


def shared_prompt(texts: Sequence[str]) -> str | None:
    """An order or a question with which most of the different captions begin.

    Reports often share a plain first sentence, such as "The heart is of normal size."
    """
    sample = set(texts[:: max(1, len(texts) // _SAMPLE)]) - {""}
    openings = Counter(found[1] for text in sample if (found := _OPENING.match(text)))
    for opening, count in openings.most_common(1):
        is_shared = count >= max(_FEWEST_WITH_PROMPT, len(sample) / 2)
        if is_shared and _READS_AS_PROMPT.search(opening.strip()):
            return opening
    return None
