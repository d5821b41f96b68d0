"""The sample's long descriptions. They are model-written too, and filled in at random."""

from __future__ import annotations

import random
from typing import NamedTuple

# For each setting, its objects, and where each of them may be.
_SETTINGS = {
    "living room": {
        "dog": "lies on the rug/sits near the door",
        "cat": "sleeps by the window/sits on a shelf",
        "couch": "stands against the wall/fills the corner",
        "lamp": "stands in the corner/lights the far wall",
        "book": "lies open on the floor/rests on a shelf",
        "clock": "hangs above the door/stands on a shelf",
        "vase": "stands by the window/holds a few flowers",
        "laptop": "lies on a cushion/sits open on the floor",
    },
    "street": {
        "bus": "waits at the stop/turns the corner",
        "car": "is parked by the curb/crosses the junction",
        "bicycle": "leans against a wall/lies on the pavement",
        "truck": "blocks one lane/stands in front of a shop",
        "bench": "stands under a tree/faces the road",
        "umbrella": "leans in a doorway/shades a stall",
        "dog": "waits on the pavement/trots past the shops",
        "suitcase": "stands by the curb/lies near a doorway",
    },
}
_COLOURS = "black white brown gray red blue".split()
_REMARKS = [
    "The light is soft and even, as on a cloudy afternoon.",
    "The picture was taken at eye level, from a few steps away.",
    "Long shadows fall from the left side across the ground.",
]
_CLOSING = "Overall, the scene has a calm and ordinary atmosphere."
_IMAGES = 80
_PRESENT = 5  # Of a setting's eight objects.


class _Thing(NamedTuple):
    name: str
    colour: str
    place: str

    @property
    def sentence(self) -> str:
        return f"A {self.colour} {self.name} {self.place}."


def _things(setting: str, generator: random.Random) -> list[_Thing]:
    """All of a setting's objects in a random order. The first few are in the image."""
    objects = _SETTINGS[setting]
    return [
        _Thing(name, generator.choice(_COLOURS), generator.choice(objects[name].split("/")))
        for name in generator.sample(list(objects), len(objects))
    ]


def description_files() -> dict[str, object]:
    """References, labels and three systems, by file name.

    The baseline gets some colours wrong, and invents objects towards its end. One method only stops
    earlier, and the other really leaves most of the invented objects out.
    """
    generator = random.Random(0)
    names = ("references", "objects", "settings", "baseline", "shorter", "repaired")
    files: dict[str, dict[int, object]] = {name: {} for name in names}
    for image in range(1000, 1000 + _IMAGES):
        setting = generator.choice(list(_SETTINGS))
        things = _things(setting, generator)
        present = things[:_PRESENT]
        remark = generator.choice(_REMARKS)
        truth = [f"This is a view of a {setting}.", *(thing.sentence for thing in present), remark]
        files["references"][image] = [" ".join(truth)]
        files["objects"][image] = [thing.name for thing in present]
        files["settings"][image] = setting

        seen = [
            thing._replace(colour=generator.choice(_COLOURS)) if generator.random() < 0.3 else thing
            for thing in generator.sample(present, 4)
        ]
        invented = [thing for thing in things[_PRESENT:] if generator.random() < 0.35]
        kept = [thing for thing in invented if generator.random() < 0.3]
        opening = f"The image shows a {setting} with several things in it."
        for name, extra in (("baseline", invented), ("repaired", kept)):
            said = [*seen[:3], *extra, seen[3]]
            files[name][image] = " ".join([opening, *(t.sentence for t in said), remark, _CLOSING])
        files["shorter"][image] = " ".join([opening, *(thing.sentence for thing in seen[:3])])
    return {f"{name}.json": content for name, content in files.items()}


def object_names() -> list[str]:
    return sorted({name for objects in _SETTINGS.values() for name in objects})
