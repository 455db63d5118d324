"""Say in a fixed order and wording what the people in a scene are doing."""

import re
from collections import Counter

from ...scenes.fmcw import FmcwScene
from ...scenes.fmcw.people import ACTIVITIES

EMPTY = "an empty room"
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
PHRASE = re.compile(rf"\b({'|'.join(NUMBERS)}|[0-9]{{1,3}}) (?:person|people) ({'|'.join(ACTIVITIES)})\b")


def caption(scene: FmcwScene) -> str:
    """Such as "three people walking and two people sitting"."""
    counts = Counter(person.activity for person in scene.people)
    *others, last = [_phrase(counts[name], name) for name in ACTIVITIES if counts[name]] or [EMPTY]
    return f"{', '.join(others)} and {last}" if others else last


def _phrase(count: int, activity: str) -> str:
    number = NUMBERS[count - 1] if count <= len(NUMBERS) else count
    return f"{number} {'person' if count == 1 else 'people'} {activity}"


def counts_in(sentence: str) -> tuple[int, ...]:
    """How many people a caption has walking, sitting and standing."""
    counts = dict.fromkeys(ACTIVITIES, 0)
    for number, activity in PHRASE.findall(sentence):
        counts[activity] += int(number) if number.isdigit() else NUMBERS.index(number) + 1
    return tuple(counts.values())
