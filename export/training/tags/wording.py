"""What a generated line says: pieces of text, each with the tag that it is set to show."""

import re
import string
import unicodedata
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

from appliance.models.line_tagger import Tag
from appliance.text.script import HAN


class Snippet(NamedTuple):
    text: str
    tag: Tag | None = None


def _letters(first: int, last: int) -> str:
    return "".join(x for x in map(chr, range(first, last + 1)) if x.isalpha())


def _script(first: int, last: int) -> tuple[str, str]:
    marks = (x for x in map(chr, range(first, last + 1)) if unicodedata.category(x)[0] == "M")
    return _letters(first, last), "".join(marks)


_WORDING = Path(__file__).parents[2] / "synthetic" / "wording"
WORDS = sorted(set(re.findall("[A-Za-z]+", (_WORDING / "en.toml").read_text("utf-8"))))
CHINESE = sorted(
    {
        *re.findall(f"[{HAN}]", (_WORDING / "zh.toml").read_text("utf-8")),
        *"一二三十个小川，。、（）",
    }
    | {
        bytes([row, cell]).decode("gb2312")
        for row in range(176, 215)
        for cell in range(161, 254, 2)
    }
)
COMMON_CHINESE = (
    "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下"
    "自之年过发后作里用十二三千万百分比长，。、：“”"
)
ACCENTED = "éééèèêêááóóíāēīōūàáâãäåçèéêëíîñòóôõöùúûüýăćčěńňőřśšůźżžÀÁÄÅÇÉÑÖÜŠ"
VIETNAMESE = _letters(0x1EA0, 0x1EF9)
BARRED, ARROWS = "₩₩₩₦₱¥₹₽₫₴€", {"↑": Tag.UP_ARROW, "↓": Tag.DOWN_ARROW}
_HANGUL = "".join(
    bytes([row, 161 + 7 * n]).decode("euc_kr") for row in range(176, 200) for n in range(13)
)
# The letters of each script, and the signs that hang on them.
SCRIPTS = [
    ("бвгджзийклмнптфцчшщыьэюяаеорсДЖЗИЛПФЦЧШЯ", ""),
    ("бвгджзийклмнптфцчшщыьэюяаеорс", ""),
    ("ابتثجحخدذرزسشصضطظعغفقكلمنهويةال", ""),
    ("ابتثجحخدذرزسشصضطظعغفقكلمنهويةال", ""),
    (_letters(0x5D0, 0x5EA), ""),
    (_letters(0x5D0, 0x5EA), ""),
    (_letters(0x915, 0x939), "ािीुूेैोौं्"),
    (_letters(0x915, 0x939), "ािीुूेैोौं्"),
    (_letters(0xE01, 0xE2E) + "าเแโไ", "ัิีุู่้"),
    *(_script(first, first + 0x37) for first in (0x995, 0xA15, 0xA95, 0xB95, 0xC15, 0xD15)),
    *((_letters(*span), "") for span in ((0x561, 0x586), (0x10D0, 0x10F0), (0x1200, 0x1248))),
    *[(_HANGUL, "")] * 2,
]  # fmt: skip
_FRACTIONS = "1/2 1/2 1/4 3/4 1/3 2/3 1/8 3/8 5/8 7/8 5/16 3/16 1/5 11/32".split()  # noqa: SIM905
# Marks that are high, low, level or slanted by nature.
_SHAPES = (  # noqa: SIM905
    "{}, {}. {}: {}; ({}) [{}] “{}” '{}' \"{}\" {}'s {}’ {}* *{} {}% {}% {}° {}°C #{} {}- -{} "
    "{}/{} {}-{} {}_{} {}={} {}—{} {}+{} {}@{} {}&{} {}? {}! <{}> {}|{} ${} "
    "£{} W{} N{} P{} Y{} RM{} {}x"
).split()


def write_number(random: Random) -> str:
    digits = str(random.randrange(10 ** random.choice([1, 1, 2, 2, 3, 4, 7])))
    return digits + random.choice(["", "", ".00", f".{random.randrange(100):02}", ",000"])


def write_word(random: Random) -> str:
    """Plain print, which has no tag."""

    def write_part() -> str:
        if (kind := random.random()) < 0.3:
            return write_number(random)
        if kind < 0.36:
            return "".join(random.choices(string.ascii_letters, k=random.randint(1, 5)))
        word: str = random.choice(WORDS)
        return random.choice([word, word.lower(), word.lower(), word.title(), word.upper()])

    if (kind := random.random()) < 0.04:
        return random.choice("-–—=*._+~•|11IIl†→×:(),") * random.choice([1, 1, 1, 2, 3, 9])
    return random.choice(_SHAPES).format(write_part(), write_part()) if kind < 0.3 else write_part()


def write_chinese_word(random: Random) -> str:
    common = random.random() < 0.5
    return "".join(random.choices(COMMON_CHINESE if common else CHINESE, k=random.randint(1, 5)))


def write_foreign_word(random: Random, letters: str, signs: str) -> str:
    chosen = random.choices(letters, k=random.randint(2, 6))
    return "".join(
        x + random.choice(signs) if signs and random.random() < 0.5 else x for x in chosen
    )


def _raise(random: Random) -> list[Snippet]:
    small = str(random.randrange(random.choice([10, 10, 100])))
    above = random.choice(
        [*[small] * 7, f"-{small}", f"-{small[0]}", f"{small},{small[0]}", "th", "a", "n"]
    )
    base = random.choice(
        ["10", f"${random.randrange(200)}", write_number(random), write_word(random)]
    )
    pieces = [Snippet(base), Snippet(above, Tag.RAISED)]
    return pieces[::-1] if random.random() < 0.1 else pieces


def _lower(random: Random) -> list[Snippet]:
    below = random.choice([*"22334561ijnx0", str(random.randrange(10, 30))])
    base = "".join(random.choices("CHONSBPMKFxav", k=random.randint(1, 2)))
    return [
        Snippet(base),
        Snippet(below, Tag.LOWERED),
        Snippet(random.choice(["", "", "O", ",", "S"])),
    ]


def _divide(random: Random) -> list[Snippet]:
    whole = random.choice(["", *[str(random.randrange(1, 40))] * 3])
    rest = Snippet(random.choice(["", "", "", "%", '"', ","]))
    return [Snippet(whole), Snippet(random.choice(_FRACTIONS), Tag.FRACTION), rest]


def _accent(random: Random) -> list[Snippet]:
    word = random.choice(WORDS)[:6].title()
    letters, tag = random.choice(
        [(ACCENTED, Tag.ACCENT), (VIETNAMESE[1::2] * 4 + VIETNAMESE, Tag.VIETNAMESE)]
    )
    cut = random.randint(1, len(word))
    return [Snippet(word[:cut]), Snippet(random.choice(letters), tag), Snippet(word[cut + 1 :])]


def _price(random: Random) -> list[Snippet]:
    return [Snippet(random.choice(BARRED), Tag.BARRED), Snippet(write_number(random))]


def _point(random: Random) -> list[Snippet]:
    return [Snippet(*random.choice(list(ARROWS.items())))]


_MARKED: list[Callable[[Random], list[Snippet]]] = [
    *(_raise, _raise, _raise, _raise, _lower, _lower, _divide, _divide),
    *(_accent, _accent, _accent, _accent, _accent, _accent, _price, _price, _point),
]


def write_marked_word(random: Random) -> list[Snippet]:
    return random.choice(_MARKED)(random)
