"""Seeded wording. A phrase in wording/*.toml may call another, or a number, as {name}."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

from appliance.toml_files import read_toml
from export.synthetic.sample import Language

_SLOT = re.compile(r"\{(\w+)\}")
_CODE_LETTERS = "ABCDEFGHJKLMNPQRTUWXY"  # as in real serial numbers: none that passes for a digit

_NUMBERS: dict[str, Callable[[Random], str]] = {
    "digit": lambda random: str(random.randint(2, 9)),
    "small": lambda random: str(random.randint(10, 95)),
    "count": lambda random: f"{random.randint(100, 48_000):,}",
    "decimal": lambda random: f"{random.uniform(0, 99):.{random.randint(1, 2)}f}",
    "fraction": lambda random: f"{random.random():.3f}",
    "signed": lambda random: f"{random.uniform(-60, 30):.2f}",
    "spread": lambda random: f"{random.uniform(10, 140):.1f} ± {random.uniform(0.2, 9.9):.1f}",
    "percent": lambda random: f"{random.uniform(0, 100):.1f}%",
    "money": lambda random: f"{random.uniform(5, 90_000):,.2f}",
    "year": lambda random: str(random.randint(2008, 2026)),
    "d4": lambda random: f"{random.randrange(10_000):04}",
    "letter": lambda random: random.choice(_CODE_LETTERS),
}


@cache
def _phrases(language: Language) -> dict[str, list[str]]:
    return read_toml(Path(__file__).parent / "wording" / f"{language}.toml", dict[str, list[str]])


class Writer(Random):
    """The one source of chance for a page."""

    def __new__(cls, topic: str, seed: int, language: Language) -> "Writer":
        return super().__new__(cls)

    def __init__(self, topic: str, seed: int, language: Language) -> None:
        super().__init__(f"{topic} {seed} {language}")
        self.language = language
        self.chinese = language == "zh"
        self.colon = "：" if self.chinese else ": "
        self._decks: dict[str, list[str]] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def say(self, name: str, **given: str) -> str:
        if name in given:
            return given[name]
        if name in _NUMBERS:
            return _NUMBERS[name](self)
        return self.complete(self.template(name), **given)

    def template(self, name: str) -> str:
        """A phrase with its slots still open. None comes twice until all have come once."""
        if not self._decks.get(name):
            phrases = _phrases(self.language)[name]
            self._decks[name] = self.sample(phrases, len(phrases))
        return self._decks[name].pop()

    def complete(self, phrase: str, **given: str) -> str:
        return _SLOT.sub(lambda slot: self.say(slot[1], **given), phrase)

    def prose(self, name: str, sentences: int) -> str:
        return ("" if self.chinese else " ").join(self.say(name) for _ in range(sentences))
