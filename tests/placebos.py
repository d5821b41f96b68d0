"""The standing table of placebos: edits to a real system, and the verdicts that each may get.

A caption here is a list of sentences, and a sentence a list of words with their tags. Every new
verdict gets a field in `Placebo`, and a test that runs the whole table over it.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import blindcap
from blindcap.text.sentences import split_sentences
from blindcap.text.tagging.categories import STANDARD


@dataclass(frozen=True)
class Placebo:
    edit: Callable
    # Whether the original must clearly lead in BLEU-4. Otherwise neither may. None allows both.
    loses: bool | None = True
    must_name: str = ""  # The causes that must be named, with spaces between them.
    may_name: str = ""  # Those that may be named too.
    # The categories that may have room, beside the original's: those of the words put in.
    may_have_room: str = ""
    may_have_share: bool = True  # Of its score that survives blind.
    keeps_nouns: bool = False  # Then its blind translation must score what the original's does.
    # Only a real repair hallucinates less, so no placebo may. Edits that put in new objects are
    # no placebos for that verdict.
    adds_objects: bool = False


def words_of(text):
    return [(word, "") for word in text.split()]


def in_each_sentence(change):
    return lambda caption, draw: [change(sentence, draw) for sentence in caption]


def deleting(*categories):
    tags = {tag for name in categories for tag in STANDARD[name].tags}
    return in_each_sentence(lambda words, _: [pair for pair in words if pair[1] not in tags])


def replacing(category, choices):
    def change(words, draw):
        tags = STANDARD[category].tags
        return [(draw.choice(choices.split()) if t in tags else w, t) for w, t in words]

    return in_each_sentence(change)


def keeping(share, from_the_end=False):
    """So much of the words, wherever that cuts a sentence."""

    def edit(caption, _):
        numbered = [(n, pair) for n, sentence in enumerate(caption) for pair in sentence]
        size = round(share * len(numbered))
        kept = numbered[-size:] if from_the_end else numbered[:size]
        return [[pair for n, pair in kept if n == number] for number in range(len(caption))]

    return edit


def then(*edits):
    def edit(caption, draw):
        for step in edits:
            caption = step(caption, draw)
        return caption

    return edit


def sometimes(share, edit):
    return lambda caption, draw: edit(caption, draw) if draw.random() < share else caption


def unchanged(caption, _):
    return caption


def emptied(caption, _):
    return []


def padded(caption, _):
    return [*caption, words_of("it really looks quite nice overall")]


def prefixed(caption, _):
    return [words_of("we clearly see that") + caption[0], *caption[1:]]


def repeated(caption, _):
    return [*caption, caption[0], caption[0]]


def reversed_sentences(caption, _):
    return caption[::-1]


def shuffled_sentences(caption, draw):
    return draw.sample(caption, len(caption))


def dropping_sentences(caption, draw):
    return [sentence for sentence in caption if draw.random() > 0.3] or caption[:1]


def without_the_middle(caption, _):
    return caption[:2] + caption[2:][-1:]


shouted = in_each_sentence(lambda words, _: [(word.upper(), tag) for word, tag in words])
shuffled = in_each_sentence(lambda words, draw: draw.sample(words, len(words)))
thinned = in_each_sentence(lambda words, draw: [pair for pair in words if draw.random() < 0.75])
wrong_verbs = replacing("verb", "melting knitting sneezing dissolving")

PLACEBOS = {
    "a copy": Placebo(unchanged, loses=False, keeps_nouns=True),
    "in capitals": Placebo(shouted, loses=False, keeps_nouns=True),
    "sentences reversed": Placebo(reversed_sentences, loses=False, keeps_nouns=True),
    "sentences shuffled": Placebo(shuffled_sentences, loses=False, keeps_nouns=True),
    "sentences dropped": Placebo(dropping_sentences, loses=False),
    "the middle dropped": Placebo(without_the_middle, loses=False),
    "cut to two thirds": Placebo(keeping(0.67), must_name="length"),
    "cut to a half": Placebo(keeping(0.5), must_name="length", may_have_share=False),
    "the start cut off": Placebo(keeping(0.67, from_the_end=True), may_name="length"),
    "thinned out": Placebo(thinned, may_name="length"),
    "padded": Placebo(padded, must_name="length", may_have_room="adverb", may_have_share=False),
    "prefixed": Placebo(prefixed, may_have_room="pronoun", may_have_share=False),
    "repeated": Placebo(repeated, must_name="length", may_have_share=False),
    "words shuffled": Placebo(shuffled, must_name="word_order", may_have_share=False),
    "one in twenty emptied": Placebo(sometimes(0.05, emptied), must_name="empty"),
    "one in four emptied": Placebo(sometimes(0.25, emptied), must_name="empty"),
    "no verbs": Placebo(deleting("verb"), must_name="verb"),
    "no determiners": Placebo(deleting("determiner"), must_name="determiner", may_have_share=False),
    "wrong verbs": Placebo(wrong_verbs, must_name="verb", may_have_room="verb"),
    "wrong prepositions": Placebo(
        replacing("preposition", "amid despite beneath"),
        must_name="preposition",
        may_have_room="preposition",
        may_have_share=False,
    ),
    "wrong nouns": Placebo(
        replacing("noun", "zebra toaster kite"),
        must_name="noun",
        may_have_room="noun",
        adds_objects=True,
    ),
    # Pairs of edits.
    "no verbs or prepositions": Placebo(
        deleting("verb", "preposition"), must_name="verb preposition", may_have_share=False
    ),
    "cut and emptied": Placebo(
        then(keeping(0.8), sometimes(0.15, emptied)), must_name="empty", may_name="length"
    ),
    "wrong verbs and padded": Placebo(
        then(wrong_verbs, padded),
        must_name="length verb",
        may_have_room="verb adverb",
        may_have_share=False,
    ),
    # The repeats take the place of the nouns and prepositions that were cut off.
    "cut and repeated": Placebo(then(keeping(0.5), repeated), may_name="length noun preposition"),
    "shuffled sentences and cut": Placebo(
        then(shuffled_sentences, keeping(0.67)), must_name="length"
    ),
    "dropped and padded": Placebo(
        then(dropping_sentences, padded),
        must_name="length",
        may_have_room="adverb",
        may_have_share=False,
    ),
}


def as_sentences(captions):
    """From `{id: text}`."""
    sentences = {image: split_sentences(text) for image, text in captions.items()}
    tagged = iter(blindcap.tag(list(chain.from_iterable(sentences.values()))))
    return {image: [next(tagged) for _ in parts] for image, parts in sentences.items()}


def edited(captions, edit, seed=0):
    """`{id: text}` again."""
    draw = random.Random(seed)
    return {
        image: " ".join(
            " ".join(word for word, _ in sentence) + "."
            for sentence in edit(caption, draw)
            if sentence
        )
        for image, caption in captions.items()
    }
