"""The words that the rules for facts must know by name."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _nouns(text: str) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in ("", "s", "es"))


def _verbs(text: str) -> frozenset[str]:
    regular = (
        form
        for word in text.split()
        for form in (word, f"{word}s", *(word.removesuffix("e") + end for end in ("ed", "ing")))
    )
    return frozenset(regular)


THE_PICTURE = _nouns(
    """image picture photo photograph photography shot scene view frame composition setting
    snapshot depiction close-up closeup"""
)
# "A picture" and "the frame" are things if they come with one of these.
OF_A_HANGING_PICTURE = _words("framed wooden wood metal door window bed picture")
# Nouns that name nothing that could be pointed at.
NO_THING = THE_PICTURE | _nouns(
    """moment description detail element feature aspect thing subject content something
    everything anything nothing viewer focus way atmosphere ambiance ambience mood feel feeling
    sense impression essence interest beauty charm appeal character touch contrast depth time
    presence appearance environment surroundings backdrop addition attention perspective context
    experience activity activities life style design effect purpose use nature aesthetic theme
    overall conclusion summary analysis pair color colour shade tone hue shape size texture area
    space place location position direction angle point level one other term fact example day
    manner state condition function action energy warmth comfort harmony balance emphasis look
    arrangement placement movement quality glimpse hint story importance significance elegance
    joy adventure drama struggle reminder expanse control skill spirit emotion idea need reason
    result chance attempt effort process task role testament leisure fun break spot care pride
    culture history identity personality simplicity intensity complexity diversity curiosity
    doubt"""
)
# That such a thing is there says nothing, but what is said of it may be true or false.
UNNAMED = _nouns("object item air")
# They hold for so much that they add nothing to a thing's own name. They can still be false.
TOO_WIDE = _words("near nearby realistic") | _nouns(
    """animal creature mammal pet feline canine equine bovine herbivore carnivore beast organism
    human individual adult figure athlete sportsman entity food furniture tableware garment clothing
    apparel attire equipment structure material vegetation beverage container signage"""
)
SOMEONE = _words("someone somebody")
ABSTRACT_ENDINGS = ("ness", "lity", "ivity", "nity", "ism", "tion", "ment", "ence", "ance")
CONCRETE_DESPITE_ENDING = _words(
    """harness vanity prism facility station workstation intersection junction vegetation reflection
    decoration construction illustration inscription formation foundation lotion partition
    installation carnation plantation caption pavement cement monument apartment equipment ornament
    instrument garment compartment basement advertisement document embankment condiment parchment
    fence audience residence entrance ambulance appliance"""
)
# "A group of sheep" speaks of sheep.
AMOUNTS = _nouns(
    """group couple pair bunch variety lot number set collection assortment array series mix mixture
    combination kind sort type piece herd flock row cluster range total amount bit plenty dozen"""
)
PLACES = _nouns(
    """left right top bottom center centre middle side corner edge end front back rear background
    foreground heart midground distance half part portion section region surface base"""
)
PEOPLE = _nouns(
    """man men woman women person people boy girl child children kid lady ladies guy player skier
    surfer skateboarder snowboarder rider worker baby toddler individual adult pedestrian tourist
    gentleman batter catcher chef officer"""
)
PLURAL_WITHOUT_S = _words("people men women children")

BEING = _words("is are was were be been being am 's 're")
# They only introduce a thing.
SHOWING = _words("shown seen saw taken found given") | _verbs(
    """show depict display capture feature present portray showcase see observe notice reveal
    illustrate highlight include"""
)
# "Appears to be red" says what "is red" says.
SEEMING = _verbs("appear seem look remain locate situate position place") | _words("set")
# What follows them is the writer's opinion.
COMMENTING = _words("implies implying giving") | _verbs(
    """suggest indicate create add convey evoke give make provide offer enhance contribute emphasize
    exude allow ensure serve represent symbolize hint invite complement lend"""
)
DENYING = _words("no not n't never without nor neither")
UNDOING = _words("doubt question only just merely")  # "No doubt" and "not only" deny nothing.

# Adjectives that claim nothing that a picture could refute.
NO_QUALITY = _words(
    """other another same similar different various several many few multiple numerous more most
    much such own additional main overall entire whole general typical certain specific particular
    visible present likely possible probable clear-cut prominent noticeable notable distinct
    interesting nice good great beautiful lovely pleasant pleasing wonderful stunning striking
    captivating charming appealing unique detailed visual serene peaceful tranquil picturesque
    inviting cozy lively dynamic vibrant impressive elegant perfect ideal comfortable focal primary
    first second third next further close closer able ready due available evident apparent
    real actual normal regular ordinary common natural solid viewable viewed pictured photographed
    colored coloured shaped sized formed composed oriented orientated focused existing current only
    fine simple random singular extra pretty cute cool neat legible centered facing arranged
    outlined marked exposed textured varying prepared"""
)
NUMBERS = dict(
    zip(
        map(str, range(2, 13)),
        "two three four five six seven eight nine ten eleven twelve".split(),
        strict=True,
    )
)
COLOURS = _words(
    "white black gray grey brown red green blue yellow orange pink purple beige tan silver gold"
)
SHADES = _words("light dark pale bright deep darker lighter")
# They may join a preposition, as in "next to" and "on top of".
DIRECTIONS = _words("next close closer adjacent up down out away together nearby ahead")
JOINING_CLAUSES = _words(
    "while whereas although though because but however as if since when where so"
)
HEDGES = _words("possibly perhaps probably maybe likely presumably apparently seemingly")
UNCOUNTED = _words(
    """water grass snow sand food hair fur dirt foliage greenery vegetation sunlight clothing
    furniture traffic luggage broccoli rice cheese bread meat gravel moss smoke text writing
    graffiti debris equipment attire lettuce sauce coffee wine milk hay wood concrete lighting
    air"""
)
