"""The wording of a made-up form: labels, the values that answer them, and everything else."""

import re
import string
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random

from faker import Faker

_SLOT = re.compile(r"\{(\w+)\}")
_POOL = 1500
_NUMBERS = {"digit": (1, 9), "small": (10, 99), "d3": (100, 999), "d4": (1000, 9999)}
_NUMBERS |= {"month": (1, 12), "day": (1, 31), "year": (1960, 2030)}
_CASES: list[Callable[[str], str]] = [str.upper, str.upper, string.capwords, string.capwords, str]
_SMALL_WORDS = ["the", "of", "to", "and", "in", "is", "for", "be", "this", "with", "a", "or", "by"]


@cache
def _load(language: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The labels by their kind of value, and the phrases."""
    path = Path(__file__).parent / "wording" / f"{language}.toml"
    labels, phrases = (
        {name: text.split("|") for name, text in table.items()}
        for table in tomllib.loads(path.read_text("utf-8")).values()
    )
    fake = Faker({"en": "en_US", "zh": "zh_CN"}[language], use_weighting=False)
    fake.seed_instance(0)
    makers = {"first": fake.first_name, "surname": fake.last_name, "company": fake.company}
    makers |= {"word": fake.word, "town": fake.city, "street": fake.street_address}
    if language == "zh":
        makers |= {"person": fake.name, "town": fake.city_name, "occupation": fake.job}
        makers["street"] = lambda: fake.address().split()[0]
        common = (bytes([row, cell]) for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF))
        phrases["han"] = list(b"".join(common).decode("gb2312"))
    else:
        makers |= {"job": fake.job, "noun": lambda: fake.word(part_of_speech="noun")}
    phrases |= {name: [make() for _ in range(_POOL)] for name, make in makers.items()}
    phrases["Word"] = [word.capitalize() for word in phrases["word"]]
    return labels, phrases | {"letter": list(string.ascii_uppercase)}


class FormAuthor(Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.chinese = self.chance(0.42)
        self._labels, self._phrases = _load("zh" if self.chinese else "en")
        self._bilingual = self.chinese and self.chance(0.1)
        self._label_case = self.choice(_CASES)
        self._capitals = self.choice([0, 0, 0.1, 0.3, 0.9])

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def say(self, name: str) -> str:
        if name in _NUMBERS:
            return str(self.randint(*_NUMBERS[name]))
        if name == "sentence":
            return self.write_prose(self.choice([3, 5, 8, 14, 30]))
        return self._complete(self.choice(self._phrases[name]))

    def choose_kind(self) -> str:
        return self.choices(list(self._labels), [4 + len(x) for x in self._labels.values()])[0]

    def write_label(self, kind: str) -> str:
        label = self._complete(self.choice(self._labels[kind]))
        if self.chinese:
            english = self.choice(_load("en")[0].get(kind, ["Item"]))
            if self._bilingual and "{" not in english:
                return label + self.choice(["/", " ", ""]) + english
            return self.say("long_label").replace("*", label) if self.chance(0.08) else label
        if self.chance(0.3):
            label = self.say("long_label").replace("*", label.lower())
        return self._label_case(label[0].upper() + label[1:])

    def write_value(self, kind: str) -> str:
        """Now and then of another kind, as labels have more meanings than are listed."""
        value = self.say(self.choose_kind() if self.chance(0.06) else kind)
        if self.chance(0.15) and len(value) > 2:
            value = self.say("long_value").replace("*", value)
        return value.upper() if self.chance(self._capitals) else value

    def write_prose(self, words: int) -> str:
        if self.chinese:
            slots = self.choices(
                ["word", "topic", "han", "small", "subject"], [9, 6, 5, 1, 1], k=words
            )
            parts = [self.say(slot) + self.choice([""] * 9 + ["，", "的", "、"]) for slot in slots]
            return "".join(parts) + self.choice(["。", "。", ""])
        parts = [
            self.choice(_SMALL_WORDS)
            if self.chance(0.3)
            else self.say(self.choice(["word"] * 14 + ["noun", "noun", "surname", "small"]))
            + self.choice([""] * 20 + [",", "."])
            for _ in range(words)
        ]
        text = " ".join(parts).rstrip(",.") + self.choice([".", ".", ""])
        return text.upper() if self.chance(0.1) else text[0].upper() + text[1:]

    def _complete(self, phrase: str) -> str:
        return _SLOT.sub(lambda slot: self.say(slot[1]), phrase)
