import random
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

import blindcap
from blindcap.text import lexicon
from blindcap.text.lexer import next_token
from blindcap.text.tokenizer import tokenized

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="pycocoevalcap needs Java")

# The right side is what pycocoevalcap 1.2 gives; a test below checks that where there is Java.
CASES = {
    "A man's dog can't swim.": "a man 's dog ca n't swim",
    'Two (2) signs say "STOP!!"': "two -lrb- 2 -rrb- signs say stop !!",
    "St. Paul's at 5 p.m., etc.": "st. paul 's at 5 p.m. etc.",
    "A car wash. Bus no. 5 says no.": "a car wash bus no. 5 says no",
    "It cannot be; we're gonna go...": "it can not be we 're gon na go",
    "A 1 1/2 inch b&w t-shirt, $3.50": "a 1\u00a01/2 inch b & w t-shirt $ 3.50",
    "“Café” isn’t open — 50% off": "café is n't open 50 % off",
    "AT&T and/or the dogs' bowls at 3 o'clock": "at&t and/or the dogs bowls at 3 o'clock",
    "A dog 🐶 runs.Fast": "a dog runs.fast",
    "<start> a cat </s>": "<start> a cat </s>",
    " . ": "",
}


def oracle(captions):
    """A neutral line follows each caption, because the Java tokenizer reads across lines."""
    lines = [{"caption": line} for caption in captions for line in (caption, "A line")]
    return PTBTokenizer().tokenize({0: lines})[0][::2]


@pytest.mark.parametrize(("caption", "tokens"), CASES.items())
def test_known_tokens(caption, tokens):
    assert tokenized(caption) == tokens


@needs_java
def test_known_tokens_are_the_oracles():
    assert oracle(CASES) == list(CASES.values())


@pytest.mark.parametrize("gap", ["\n", "\r", "\r\n", "\u2028", "\x85", "\t", "\u00a0"])
def test_line_breaks_are_spaces(gap):
    assert blindcap.tokenize(f"a dog{gap}runs") == ["a", "dog", "runs"]


@needs_java
def test_random_punctuation_equals_the_oracle():
    words = """a dog The I x B y o l n men's dogs' can't I'm cannot St Mr no etc wash Wash U.S p.m
        TV AT&T 1 12 1/2 3.5 1,000 10:30 1990s '90s 4x4 t-shirt o'clock rock'n'roll café www.a.com
        jpg ma'am y'all 555 1234 DON'T""".split()
    marks = [*".,;:!?'\"()-/&$%#@*+=_<>[]`’“”‘—…°", "...", "--", "''", "'s", "’s", ". ", ", "]
    generator = random.Random(0)

    def piece():
        return generator.choice(words if generator.random() < 0.6 else marks) + generator.choice(
            ["", " "]
        )

    captions = ["".join(piece() for _ in range(generator.randint(1, 9))) for _ in range(20_000)]
    wrong = [
        c
        for c, expected in zip(captions, oracle(captions), strict=True)
        if tokenized(c) != expected
    ]
    assert len(wrong) <= 2, wrong


@needs_java
def test_every_real_file_equals_the_oracle(data):
    paths = [p for name in ("coco", "flickr8k", "systems", "long") for p in data.glob(f"{name}/*")]
    paths = [path for path in paths if not path.name.lower().endswith("images.txt")]
    files = {
        p.name: [c for group in blindcap.read_captions(p).values() for c in group] for p in paths
    }
    expected = PTBTokenizer().tokenize({n: [{"caption": c} for c in cs] for n, cs in files.items()})
    assert len(files) >= 17
    for name, captions in files.items():
        wrong = [c for c, e in zip(captions, expected[name], strict=True) if tokenized(c) != e]
        assert len(wrong) <= len(captions) // 10_000, (name, wrong)


@given(
    st.lists(st.sampled_from([*"  .,-aAyn", "'s", "dog", "St", "no", "5", "gonna", "The "])).map(
        "".join
    )
)
def test_the_shortcut_for_plain_words_equals_the_rules(caption):
    text, position, tokens = caption + "\n", 0, []
    while position < len(caption):
        token, position = (
            ("", position + 1) if text[position] == " " else next_token(text, position)
        )
        tokens += [token.lower()] if token and token not in lexicon.DROPPED else []
    assert blindcap.tokenize(caption) == tokens


@given(st.text())
def test_any_text_gives_tokens(caption):
    for token in blindcap.tokenize(caption):
        assert token and " " not in token and "\n" not in token


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "<a ", "@", "1,", "'", "www."])
def test_long_runs_finish(unit):
    assert len(blindcap.tokenize(unit * 3000)) <= 6000
