"""What chat models and their servers write around a caption, and in place of one."""

import gzip
import json

import pytest
from helpers import write

import blindcap
from blindcap.reading.broken import kinds_of
from blindcap.reading.captions import ReadOptions
from blindcap.reading.reader import read_object, read_source

CAPTIONS = {
    "1": "A dog runs on the grass.",
    "2": "Two cats sleep.",
    "3": "A red bus waits.",
    "4": "Snow covers a roof.",
}
EXPECTED = {image: [text] for image, text in CAPTIONS.items()}
PREDICTED = ReadOptions(role="prediction", cleans=True)

WRAPPINGS = {
    "echoed_prompt": [
        "User:<image>Please describe it.\nAssistant: @",
        "USER: <image>\nWhat is it? ASSISTANT: @",
        "system\nYou are helpful.\nuser\nDescribe it.\nassistant\n@",
        "user\n\nCaption the pictureassistant\n\n@",
        "user\nName it\nmodel\n@",
        "[INST] <image>\nWhat is shown? [/INST] @",
        "Question: what is it? Answer: @",
        "Describe the image in detail. Be brief. @",
        "caption en\n@",
        "请描述这张图片。@",
    ],
    "reasoning": [
        "<think>A cat?</think>\n<answer>@</answer>",
        "A cat?\n</think>\n\n@",
        "◁think▷A cat?◁/think▷@",
        "[THINK]A cat?[/THINK]@",
        "<seed:think>A cat?</seed:think>@",
        "<|begin_of_thought|>A cat?<|end_of_thought|><|begin_of_solution|>@<|end_of_solution|>",
        "<|START_THINKING|>A cat?<|END_THINKING|><|START_RESPONSE|>@<|END_RESPONSE|>",
        "<|channel>thought\nA cat?<channel|>@<turn|>",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>@",
        "analysisA cat.assistantfinal@",
        "thought\n@",
        "<unused94>thought\nA cat?<unused95>@",
        "Thinking...\nA cat?\n...done thinking.\n\n@",
        "<SUMMARY>I look.</SUMMARY><REASONING>A cat?</REASONING><CONCLUSION>@</CONCLUSION>",
    ],
    "lead_in": [
        "Here is a caption: @",
        "Sure! Here's one:\n\n@",
        "Certainly. @",
        "Okay, here’s a detailed description of the image.\n\n@",
        "**Caption:** @",
        "Here's what I see in the photo: @\n\nLet me know if you'd like more!",
        "Hier ist eine kurze Beschreibung: @",
    ],
    "boxes": [
        "@ [[040,110,520,690;1,2,300,400]]",
        "@ [0.12, 0.2, 0.5, 0.9]",
        "<ref>@</ref><box>(40,110),(520,690)</box>",
        "<|ref|>@<|/ref|><|det|>[[4, 11, 52, 69]]<|/det|>",
        "<loc0040><loc0110><loc0520><loc0690> @",
        "<p>@</p> {<4><11><52><69>}",
        "<phrase>@</phrase><object><patch_index_0044><patch_index_0863></object>",
        "@(40,110),(520,690)",
        "@ (40, 110, 520, 690)",
        '@\n```json\n[{"bbox_2d": [4, 11, 52, 69], "label": "it"}]\n```',
    ],
    "chat_tokens": [
        "<s> @<|im_end|> and more",
        "[CLS] @ [SEP]",
        "[OUT]@[/OUT]",
        '<point x="4.1" y="9.2" alt="it">@</point>',
        "\x1b[32m@\x1b[0m",
    ],
    "markdown": ["### **@**", '```json\n{"caption": "@", "sure": true}\n```', "{'<OD>': '@'}"],
}


@pytest.mark.parametrize(
    ("rule", "form"), [(rule, form) for rule, forms in WRAPPINGS.items() for form in forms]
)
def test_only_the_caption_stays(rule, form):
    found = read_object("p", {i: form.replace("@", t) for i, t in CAPTIONS.items()}, PREDICTED)
    assert found.by_image == EXPECTED and found.cleaned[rule] == len(CAPTIONS)


@pytest.mark.parametrize(
    "caption",
    [
        "Here is a dog: it is brown.",
        "A sign reads [EXIT] above a door marked <STOP>.",
        'A badge says "Shop Assistant: Mary".',
        "Three things are on it:\n1. a cup\n2. a plate",
        "A keypad with the keys [1, 2, 3, 4] and notes (10, 20, 50, 100).",
        "analysis of a chart on a whiteboard",
        "Error message on a computer screen",
        "Error 404 fills a laptop's screen",
        "A photo of a wall that says F**K.",
        "Model\nairplanes hang from the ceiling.",
        "What a day for a picnic! Two people eat.",
        "a dog on the <unk>",
    ],
)
def test_an_ordinary_caption_stays_as_it_is(caption):
    found = read_object("p", {n: f"{caption} {n}" for n in range(8)}, PREDICTED)
    assert found.cleaned is None and list(found.texts()) == [f"{caption} {n}" for n in range(8)]


def test_text_as_typed_is_scored_with_its_markup_and_named():
    typed = {image: f"Here is a caption: {text}" for image, text in CAPTIONS.items()}
    results = blindcap.score(EXPECTED, typed, metrics="bleu", clean=False, resamples=0)
    assert results["systems"]["predictions"]["precisions"][0] == pytest.approx(17 / (17 + 16))
    assert "scored as typed" in " ".join(results["warnings"])


def test_reasoning_that_the_template_opened_and_the_limit_cut_off_is_no_caption():
    typed = {image: f"Hm.</think>{text}" for image, text in CAPTIONS.items()} | {"4": "It is snow"}
    assert read_object("p", typed, PREDICTED).by_image == EXPECTED | {"4": [""]}


@pytest.mark.parametrize("start", ["thought\nI should be brief. ", "Okay, the user wants a line. "])
def test_reasoning_without_a_marked_end_is_refused(start):
    with pytest.raises(blindcap.BlindcapError, match="--no-clean"):
        read_object("p", {image: start + text for image, text in CAPTIONS.items()}, PREDICTED)


def test_a_records_own_prompt_is_removed():
    rows = [
        {"id": image, "input_text": f"In view {image},", "generated_text": f"In view {image}, {t}"}
        for image, t in CAPTIONS.items()
    ]
    assert read_object("p", rows, PREDICTED).by_image == EXPECTED


def openai_chat(image, text, is_cut):
    message = {"role": "assistant", "content": text, "reasoning_content": "A cat?"}
    choice = {"index": 0, "message": message, "finish_reason": "length" if is_cut else "stop"}
    response = {"status_code": 200, "body": {"choices": [choice]}}
    return {"id": "batch_req", "custom_id": image, "response": response, "error": None}


def openai_responses(image, text, is_cut):
    said = {"type": "message", "role": "assistant", "content": [{"text": text}]}
    body = {
        "output": [{"type": "reasoning", "summary": []}, said],
        "text": {"format": {"type": "text"}},
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
    }
    return {"custom_id": image, "response": {"status_code": 200, "body": body}}


def anthropic(image, text, is_cut):
    message = {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "A cat?"}, {"type": "text", "text": text}],
        "stop_reason": "max_tokens" if is_cut else "end_turn",
    }
    return {"custom_id": image, "result": {"type": "succeeded", "message": message}}


def gemini(image, text, is_cut):
    content = {"role": "model", "parts": [{"text": "A cat?", "thought": True}, {"text": text}]}
    candidate = {"content": content, "finishReason": "MAX_TOKENS" if is_cut else "STOP"}
    return {"key": image, "response": {"candidates": [candidate]}}


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        (openai_chat, {"custom_id": "9", "response": None, "error": {"code": "batch_expired"}}),
        (openai_responses, {"custom_id": "9", "response": {"body": {"error": {"message": "No"}}}}),
        (anthropic, {"custom_id": "9", "result": {"type": "errored", "error": {"message": "No"}}}),
        (anthropic, {"custom_id": "9", "result": {"type": "expired"}}),
        (gemini, {"key": "9", "error": {"code": 3, "message": "No"}}),
        (gemini, {"key": "9", "response": {"promptFeedback": {"blockReason": "OTHER"}}}),
    ],
)
def test_batch_results_need_no_flags(line, failure):
    lines = [failure, *(line(image, text, image == "2") for image, text in CAPTIONS.items())]
    found = read_source(write("out.jsonl", "\n".join(map(json.dumps, lines))), PREDICTED)
    assert (found.by_image, found.failed, found.reached_limit) == (EXPECTED, 1, {CAPTIONS["2"]})


@pytest.mark.parametrize("number", [0, 1])
def test_a_path_into_a_reply_passes_over_its_reasoning(number):
    lines = [gemini(image, text, False) for image, text in CAPTIONS.items()]
    path = f"response.candidates.0.content.parts.{number}.text"
    assert read_object("p", lines, ReadOptions(caption_columns=(path,))).by_image == EXPECTED


def test_a_pipelines_output_in_a_file_and_in_memory():
    asked = {"role": "user", "content": [{"type": "text", "text": "Caption it."}]}
    outputs = {
        image: [{"generated_text": [asked, {"role": "assistant", "content": text}]}]
        for image, text in CAPTIONS.items()
    }
    by_position = list(EXPECTED.values())
    for references, predictions in [
        (EXPECTED, outputs),
        (EXPECTED, write("keyed.json", outputs)),
        (by_position, list(outputs.values())),
        (by_position, write("listed.json", [output for (output,) in outputs.values()])),
    ]:
        (system,) = blindcap.score(references, predictions, resamples=0)["systems"].values()
        assert system["rouge_l"] == 1


@pytest.mark.parametrize(
    "message",
    [
        "Failed to obtain answer via API.",
        "Error code: 429 - {'error': {'message': 'Slow down'}}",
        "ERROR",
        "[ERROR] no reply",
        "openai.APITimeoutError: Request timed out.",
        "503 Service Unavailable",
        "429 RESOURCE_EXHAUSTED. Try later.",
        '{"error": {"message": "No"}}',
    ],
)
def test_an_error_message_is_a_failed_request(message):
    found = read_source(write("p.json", CAPTIONS | {"9": message}), PREDICTED)
    assert (found.by_image, found.failed) == (EXPECTED, 1)


def test_a_request_that_was_sent_again_has_not_failed():
    rows = [{"id": "1", "caption": None}, *({"id": i, "caption": t} for i, t in CAPTIONS.items())]
    assert read_object("p", rows, PREDICTED).failed == 0


@pytest.mark.parametrize(
    ("caption", "kind"),
    [
        (" ", "empty"),
        ("... <unk>", "no_words"),
        ("I'm sorry, but I cannot identify people in images.", "refusal"),
        ("As an AI, I am not able to view pictures.", "refusal"),
        ("I can't identify him, but the image shows a man in a hat.", None),
        ("Sorry we are not open, says a sign.", None),
        ("A kite flies. " + "There is a sign next to it. " * 5 + "There is", "loop"),
        ("a dog " + "and a dog " * 6, "loop"),
        ("".join(f"{n}. A shelf with a blue book on it.\n" for n in range(40)), "loop"),
        ("a very very very big dog on a very big lawn", None),
        ("a man riding a bike with a train in the", "cut_off"),
        ("a plate with a side of", "cut_off"),
        ("A dog runs on a lawn. Behind it stands a tall", "cut_off"),
        ("a block with the letter a", None),
        ("a dog with a toy to play with", None),
        ("It holds:\n- a cup\n- a plate", None),
    ],
)
def test_kinds_of_broken_captions(caption, kind):
    assert kinds_of([caption]) == [kind]


def test_broken_captions_are_scored_and_named():
    predictions = CAPTIONS | {"4": "I cannot help with that."}
    results = blindcap.score(EXPECTED, predictions, resamples=0)
    assert results["systems"]["predictions"]["rouge_l"] == pytest.approx(3 / 4)
    assert "1 refused" in " ".join(results["warnings"])


def test_real_captions_keep_their_text(data):
    for path in [*(data / "systems").iterdir(), *(data / "long").glob("*.gz")]:
        found = read_source(str(path), PREDICTED)
        assert (found.cleaned, found.failed) == (None, 0), path


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("docci_test", "description"),
        ("iiw_400", "description"),
        ("stanford_paragraphs", "paragraph"),
    ],
)
def test_peoples_descriptions_are_neither_broken_nor_changed(name, field, data):
    with gzip.open(data / f"descriptions/{name}.jsonl.gz", "rt") as lines:
        texts = [json.loads(line)[field] for line in lines]
    assert list(read_object(name, texts, PREDICTED).texts()) == texts
    assert not any(kinds_of(texts))
