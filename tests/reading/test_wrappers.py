"""What chat pages, clients and scripts leave around a caption, or in its place."""

import pytest

from blindcap.reading.broken import kinds_of
from blindcap.reading.cleaning import clean_caption
from blindcap.reading.replies import is_error_message

CAPTION = "a dog runs on the grass"


@pytest.mark.parametrize(
    "wrapper",
    [
        '<details type="reasoning" done="true"><summary>Thought</summary>\n> Hm.\n</details>\n@',
        "**Reasoning:** I see an animal.\n\n**Final Answer:** @",
        "Analysis: an animal.\nCaption: @",
        'Here is the JSON:\n```json\n{"caption": "@"}\n```',
        "A suitable caption for this image could be: @",
        "<think>Hm.</think>\\boxed{\\text{@}}",
        "> @",
        "@\n\n*Note: I cannot identify people in images.*",
        "@ (6 words)",
        "b'@'",
        "sos @ eos",
        "@\\n\\n",
        "content='@' additional_kwargs={} id='run-1'",
        "ChatCompletionMessage(content='@', role='assistant')",
    ],
)
def test_only_the_caption_stays(wrapper):
    assert clean_caption(wrapper.replace("@", CAPTION)) == CAPTION


@pytest.mark.parametrize(
    "text",
    [
        "a sign that reads 2 > 1",
        "b'day cake with candles",
        "Note: wet paint, says a sign",
        "None of the chairs is taken",
        "A bowl with nothing to eat it with",
        "I can't identify the person, but a man in a red hat rides a horse.",
    ],
)
def test_an_ordinary_caption_stays_and_is_sound(text):
    assert (clean_caption(text), kinds_of([text]), is_error_message(text)) == (text, [None], False)


@pytest.mark.parametrize(
    "text",
    [
        "HTTPSConnectionPool(host='x', port=443): Read timed out.",
        "<html><head><title>502 Bad Gateway</title></head></html>",
        "upstream connect error or disconnect/reset before headers",
        "[Errno 2] No such file or directory: 'x.jpg'",
        "cannot identify image file 'x.jpg'",
        "'NoneType' object is not subscriptable",
        "N/A",
        "None",
    ],
)
def test_an_error_is_a_failed_request(text):
    assert is_error_message(text)


def test_a_text_based_refusal():
    assert kinds_of(["As a text-based AI, I am unable to view images."]) == ["refusal"]
