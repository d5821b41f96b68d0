"""Words that say nothing about what is in a picture. A statement weighs only its other words."""

from collections.abc import Sequence

_GRAMMAR = """
    a an the this that these those it its it's 's they them their there here which who what where
    when how we you i us our your one's is are was were be been being am has have had having do does
    did can could may might will would should must and or but as so if than then also too very
    quite rather really just even while although though however additionally furthermore moreover
    overall altogether of to in at by for from with within about into throughout some any such
    other another each every all both more most many much several various different variety
    possibly perhaps likely probably maybe certainly clearly mainly well further"""
_THE_PICTURE = """
    image picture photo photograph photography shot scene view frame composition setting moment
    snapshot depiction description detail element feature aspect thing object item subject content
    something everything anything viewer focus place part way kind sort lot number visual
    visually"""
_SHOWING = """
    show shown showing depict depicted depicting display displayed displaying capture captured
    capturing featured featuring contain contained containing include included including present
    presented presenting portray portrayed showcase showcasing see seen seeing visible appear
    appearing seem seeming observe observed notice noticed noticeable located situated positioned
    placed taken found look happening going suggest suggesting indicate indicating create created
    creating add added adding convey conveying evoke evoking give giving make made making provide
    providing offer offering"""
_IMPRESSIONS = """
    atmosphere ambiance mood feel feeling sense impression essence interest interesting nice good
    great beautiful beautifully beauty lovely pleasant pleasing wonderful stunning striking
    captivating charming charm appealing appeal unique typical general main whole entire detailed
    worth"""
# Where something is, and how it looks. That says nothing until the thing is named.
_PLACES_AND_LOOKS = """
    side corner edge area region section portion space surface end color colour shade tone hue shape
    size pattern texture"""
_OF_ANY_THING = """
    left right top bottom upper lower center centre central middle background foreground distance
    half front back on off up down out behind above below under underneath beneath over near nearby
    next beside between around across along against toward towards inside outside close far away
    partially partly slightly mostly no not one two three few couple multiple else same similar
    others small large big little tiny long short tall wide narrow thin thick round flat straight
    curved horizontal vertical horizontally vertically smooth rough bright dark light pale colored
    coloured colorful colourful white black gray grey brown red green blue yellow pink purple beige
    tan stands standing sits sitting lies lying"""

_WITH_FINAL_S = [f"{word}s" for word in f"{_THE_PICTURE} {_SHOWING}".split()]
EMPTY_WORDS = frozenset(
    [*f"{_GRAMMAR} {_THE_PICTURE} {_SHOWING} {_IMPRESSIONS}".split(), *_WITH_FINAL_S]
)
_OF_ANY_THING_WORDS = frozenset(
    [
        *_OF_ANY_THING.split(),
        *(word + end for word in _PLACES_AND_LOOKS.split() for end in ("", "s")),
    ]
)
_POINTING_BACK = ("it", "its", "they", "their")


def words_that_say_something(tokens: Sequence[str]) -> list[str]:
    """A statement that names no thing, such as "Something is on the left", has none: it is true of
    most pictures. "It is red" speaks of a thing that was named before."""
    words = [word for word in tokens if word not in EMPTY_WORDS]
    names_no_thing = _OF_ANY_THING_WORDS.issuperset(words)
    return [] if words and names_no_thing and tokens[0] not in _POINTING_BACK else words
