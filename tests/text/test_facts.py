"""The expected facts were worked out from each sentence, and not by the parser."""

import pytest

import blindcap
from blindcap.text.facts.parsing import facts_of


def stated(text, *kinds):
    return {fact.statement for fact in facts_of(text) if not kinds or fact.kind in kinds}


def test_each_kind_of_fact_has_its_own_words():
    text = 'Two brown dogs are sleeping on a sofa.\nA sign reads "No Pets".'
    tokens = blindcap.tokenize(text)
    assert [(f.kind, f.statement, tokens[f.start : f.end]) for f in facts_of(text)][:5] == [
        ("count", "There are two dogs.", ["two"]),
        ("attribute", "The dogs are brown.", ["brown"]),
        ("object", "There are dogs.", ["dogs"]),
        ("relation", "The dogs are sleeping on a sofa.", ["sleeping", "on"]),
        ("object", "There is a sofa.", ["sofa"]),
    ]
    last = facts_of(text)[-1]
    assert (last.kind, tokens[last.start : last.end]) == ("text", ["no", "pets"])


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("A dog lies on a sofa. It is brown.", "The dog is brown."),
        ("A woman has a kite. She is wearing a hat.", "The woman is wearing a hat."),
        ("There is a sofa with a cat lying on it.", "The cat is lying on a sofa."),
        ("On the left, there is a stove.", "The stove is on the left."),
        ("Above the stove is a shelf.", "The shelf is above a stove."),
        ("A man with a hat standing on a pier.", "The man is standing on a pier."),
        ("A group of sheep is in a field.", "There is a field."),
        ("A boy is holding a fork and a knife.", "The boy is holding a knife."),
        ("There is a white object on a desk.", "The object is white."),
        ("Someone is holding a dress.", "The person is holding a dress."),
        ("A cardboard box and a white box.", "The box is white."),
        ("A man is making a sandwich.", "There is a sandwich."),
    ],
)
def test_a_fact_is_said_of_the_right_thing(text, fact):
    assert fact in stated(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "...",
        "### Conclusion",
        "**Background Objects:**",
        "Overall, the image has a peaceful atmosphere.",
        "Something is on the left side.",
        "There are no people.",
        "No cars, trucks, or people are visible.",
        "Pink Elephant\n\nThe mood is calm.",
        "There are various items in the scene.",
    ],
)
def test_headings_remarks_and_denials_hold_no_fact(text):
    assert not facts_of(text)


@pytest.mark.parametrize(
    "same",
    [
        "A brown dog is on a sofa, and the lamp is tall.",
        "A brown dog is on a sofa; the lamp is tall.",
        "- A brown dog is on a sofa\n- The lamp is tall",
        "A dog is on a sofa. It is brown. The lamp is tall.",
        "Not far away, a brown dog is on a sofa. Not surprisingly, the lamp is tall.",
        "There is no doubt that a brown dog is on a sofa. With no shade, the lamp is tall.",
        "A brown dog is on a sofa. The lamp is tall, real and pictured.",
        "Perhaps a brown dog is on a sofa. The lamp appears to be tall.",
        "A brown dog is on a sofa. The lamp is tall. " * 3,
    ],
)
def test_cutting_hedging_and_repeating_change_no_fact(same):
    assert stated(same) == stated("A brown dog is on a sofa. The lamp is tall.")
