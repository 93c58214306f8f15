"""Nonsense with the shape of English or Chinese, and the one source of chance for a page."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

from appliance.toml_files import read_toml
from export.synthetic import writer
from export.synthetic.sample import Language

_COMMON = "the the the of of and and to to in in a a for with that is are by or on as was be it we"
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "ix", "xi")
_LETTERS = "eeeeeetttttaaaaooooiiiinnnnsssrrrhhllddccuummfpgwybvk"


@cache
def _vocabulary() -> tuple[list[str], list[str], list[str]]:
    """Words with a meaning, those mixed with the common ones, and Chinese words."""
    random = Random(0)
    lengths = random.choices(range(3, 13), (6, 12, 13, 13, 13, 11, 9, 6, 4, 2), k=600)
    full = ["".join(random.choices(_LETTERS, k=length)) for length in lengths]
    chinese = [chr(0x4E00 + n) + chr(0x5E00 + n) for n in range(99)]
    return full, full + _COMMON.split() * 14, chinese


@cache
def _phrases() -> dict[str, list[str]]:
    path = Path(writer.__file__).parent / "wording" / "layout.toml"
    return read_toml(path, dict[str, list[str]])


class Babbler(writer.Writer):
    def __init__(self, topic: str, seed: int, language: Language) -> None:
        super().__init__(topic, seed, language)
        self.count = 1  # of the list item that is being written
        self.space = "" if self.chinese else " "
        self._full, self._mixed, chinese = _vocabulary()
        if self.chinese:
            self._full = self._mixed = chinese
        elif self.chance(0.15):  # another language, whose common words are unknown
            self._mixed = self._full + ["de", "la", "el", "und", "di", "en"] * 40
        self._capitals = self.choice((0.02, 0.06, 0.06, 0.2))
        self._maths = self.choice((0, 0, 0, 0, 0.03, 0.12))
        self._slots: dict[str, Callable[[], str]] = {
            "word": lambda: self.choice(self._full),
            "words": lambda: self.words(1, 5),
            "title": lambda: self.title(2, 6),
            "sentence": self.sentence,
            "roman": lambda: self.choice(_ROMAN),
            "code": lambda: self.choice(_vocabulary()[0])[: self.randint(2, 4)],
            "n": lambda: str(self.count),
            "a": lambda: "abcdefghxyz"[(self.count - 1) % 11],
        }

    def say(self, name: str, **given: str) -> str:
        """A slot's case gives that of its words."""
        if make := self._slots.get(name.lower()):
            text = make()
            return text.upper() if name.isupper() else text if name.islower() else capitalise(text)
        return super().say(name, **given)

    def template(self, name: str) -> str:
        phrases = _phrases()
        return self.choice(phrases.get(f"{name}_{self.language}", phrases[name]))

    def words(self, least: int, most: int) -> str:
        chosen = self.choices(self._mixed, k=self.randint(least, most) - 1)
        return self.space.join([*chosen, self.choice(self._full)])

    def title(self, least: int, most: int) -> str:
        words = self.words(least, most).split(" ")
        return capitalise(" ".join(w.capitalize() if len(w) > 3 else w for w in words))

    def label(self, least: int, most: int) -> str:
        return self.title(least, most) if self.chance(0.5) else capitalise(self.words(least, most))

    def sentence(self) -> str:
        words = self.choices(self._mixed, k=self.randint(5, 30))
        for place, word in enumerate(words):
            luck = self.random()
            if luck < 0.07:
                words[place] += "，" if self.chinese else ","
            elif luck < 0.09:
                odd = ("{year}", "{small}", "({Word}, {year})", "{percent}", "[{digit}]", "{CODE}")
                rare = ("Figure {digit}", "Table {digit}.", "{small}.", "{decimal}", "{word}:", "–")
                words[place] = self.complete(self.choice(odd if self.chance(0.8) else rare))
            elif luck < 0.09 + self._capitals:
                words[place] = word.capitalize()
            elif luck > 1 - self._maths:
                words[place] = self.formula(1) if self.chance(0.3) else self.say("term")
        text = self.space.join([*words, self.choice(self._full)])
        return capitalise(text) + ("。" if self.chinese else self.choice("..........?"))

    def paragraph(self, least: int, most: int) -> str:
        return self.space.join(self.sentence() for _ in range(self.randint(least, most)))

    def formula(self, terms: int) -> str:
        self.count = self.randint(1, 11)
        right = (self.say("operator") + self.say("term") for _ in range(terms - 1))
        text = (
            self.complete("{term}{relation}{term}")
            + "".join(right)
            + self.choice(("", "", ",", "."))
        )
        return text.replace(" ", "") if self.chance(0.3) else text


def capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]
