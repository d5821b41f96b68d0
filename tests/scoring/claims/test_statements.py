import pytest
from hypothesis import given
from hypothesis import strategies as st

import blindcap
from blindcap.scoring.claims.statements import statements_of


def anything_fits(text):
    return True


def texts_of(text, fits=anything_fits):
    return [statement.text for statement in statements_of(text, fits)]


def test_sentences_and_a_lists_items_are_statements():
    text = "A dog on St. Mark's square.\n- **Collar:** red\n- A long tail\n2. It sleeps."
    assert texts_of(text) == [
        "A dog on St. Mark's square.",
        "Collar: red",
        "A long tail",
        "It sleeps.",
    ]


def test_a_statement_knows_its_tokens():
    text = "The man's dog doesn't bark. It sleeps, mostly!"
    tokens = blindcap.tokenize(text)
    spans = [tokens[start:end] for _, start, end in statements_of(text, anything_fits)]
    assert spans == ["the man 's dog does n't bark".split(), "it sleeps mostly".split()]


def test_a_long_sentence_is_cut_at_a_comma():
    first = "a dog " * 15 + "sleeps,"
    second = "a cat " * 20 + "plays."
    assert texts_of(f"{first} {second}") == [first, second]


@pytest.mark.parametrize("text", ["", " ", "...", "\n\n"])
def test_no_words_make_no_statement(text):
    assert texts_of(text) == []


@given(st.text("ab ,.;\n", max_size=200))
def test_every_statement_fits_and_no_letter_is_lost(text):
    statements = texts_of(text, lambda statement: len(statement) <= 12)
    assert all(len(statement) <= 12 for statement in statements)
    assert list(filter(str.isalpha, "".join(statements))) == list(filter(str.isalpha, text))
