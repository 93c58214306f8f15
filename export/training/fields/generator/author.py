"""The wording of one made-up document: its language, its customs and its businesses."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, Self

from babel.dates import format_date
from faker import Faker

from export.synthetic.writer import Writer


class Country(NamedTuple):
    locale: str
    share: int  # of the documents
    currency: str
    moneys: list[str]
    dates: list[str]


_EURO = ["{} €", "{}€", "€ {}", "EUR {}", "{} EUR", "€{}"]
_DAY_FIRST = ["dd/MM/y", "dd/MM/y", "d MMMM y", "dd-MM-y", "dd/MM/yy", "d MMM y", "y-MM-dd"]
_MONTH_FIRST = ["MM/dd/y", "M/d/yy", "MMMM d, y", "MMM d, y", "y-MM-dd", "MM/dd/yy", "M/d/y"]
_COUNTRIES = [
    Country("en_US", 34, "USD", ["${}", "${}", "USD {}", "$ {}", "{} USD"], _MONTH_FIRST),
    Country("en_GB", 14, "GBP", ["£{}", "GBP {}", "€{}"], [*_DAY_FIRST, "dd-MMM-y"]),
    Country("en_AU", 4, "AUD", ["${}", "AUD {}"], _DAY_FIRST),
    Country("en_IN", 4, "INR", ["₹{}", "INR {}", "Rs. {}"], [*_DAY_FIRST, "dd-MMM-yy"]),
    Country("de_DE", 10, "EUR", _EURO, ["dd.MM.y", "dd.MM.y", "d. MMMM y", "dd.MM.yy"]),
    Country("fr_FR", 6, "EUR", _EURO, _DAY_FIRST),
    Country("nl_NL", 4, "EUR", _EURO, _DAY_FIRST),
    Country("es_ES", 4, "EUR", _EURO, [*_DAY_FIRST, "d 'de' MMMM 'de' y"]),
    Country("it_IT", 4, "EUR", _EURO, _DAY_FIRST),
    Country("pt_PT", 3, "EUR", _EURO, _DAY_FIRST),
    Country("zh_CN", 13, "CNY", ["¥{}", "{}元", "￥{}"], ["y年M月d日", "y年MM月dd日", "y-MM-dd"]),
]
_CITIES = ["{0} {1}", "{1} {0}", "{1} {0}", "{0}, {2} {1}", "{0}, {2} {1}", "{0}", "{0}, {3}"]
_SOUNDS = "ba co del ex fi gen hal in jo ka lum mer no or pix qua ro syn tri ul ven wa xy zen tek"
_HAN_SOUNDS = "华鑫瑞达恒泰宏远盛通佳美丰源安信博宇星辰海天金诚嘉禾"


@cache
def _wording(language: str) -> dict[str, list[str]]:
    source = files(__package__) / "wording" / f"{language}.toml"
    own = {key: text.split("|") for key, text in tomllib.loads(source.read_text("utf-8")).items()}
    return own if language == "en" else _wording("en") | own


@cache
def _faker(locale: str) -> Faker:
    fake = Faker(locale, use_weighting=False)
    if locale == "it_IT":  # Faker lists these from a set, in another order in each process
        addresses: Any = fake.provider("faker.providers.address")
        addresses.cities = sorted(addresses.cities)
    return fake


@dataclass(frozen=True)
class Business:
    name: str
    brand: str  # the name without its legal form
    domain: str
    address: list[str]


class Author(Writer):
    """Slots that are given in `facts` are the same throughout the document."""

    def __new__(cls, topic: str, seed: int) -> Self:
        return super().__new__(cls, topic, seed, "en")  # type: ignore[return-value]

    def __init__(self, topic: str, seed: int) -> None:
        super().__init__(topic, seed, "en")
        (self.country,) = self.choices(_COUNTRIES, [country.share for country in _COUNTRIES])
        self.tongue = self.country.locale[:2]
        self.chinese = self.tongue == "zh"
        self.colon = "：" if self.chinese else self.choice([":", ":", ":", "", "", " :"])
        self.facts = {"currency": self.country.currency}
        self.today = date(1998, 1, 1) + timedelta(self.randrange(29 * 365))
        self.date_pattern = self.choice(self.country.dates)
        self._money = self.choice(self.country.moneys)
        grouping = self.choice([",", ",", ""] if self.tongue in ("en", "zh") else [".", " ", ""])
        point = "." if self.tongue in ("en", "zh") else ","
        self._separators = str.maketrans({",": grouping, ".": point})
        fake = _faker(self.country.locale)
        fake.seed_instance(self.random())
        self._inventions: dict[str, Callable[[], str]] = {
            "surname": fake.last_name,
            "first_name": fake.first_name,
            "person": self._invent_person,
            "noun": lambda: fake.word().capitalize(),
            "coined": self._coin,
            "town": lambda: fake.city_name() if self.chinese else fake.city(),
            "street": lambda: fake.street_address().replace("\n", ", "),
            "city": lambda: self.choice(_CITIES).format(
                fake.city(), fake.postcode(), _faker("en_US").state_abbr(), fake.country()
            ),
            "state": _faker("en_US").state,
            "country": fake.country,
            "phone": fake.phone_number,
            "iban": lambda: " ".join(re.findall(".{1,4}", _faker("de_DE").iban())),
            "company": lambda: self.complete("{business}{legal_form}"),
            "day": lambda: self.day(self.today + timedelta(self.randint(-40, 200))),
            "earlier": lambda: self.day(self.today - timedelta(self.randint(5, 900))),
            "sum": lambda: self.money(self.price(10 ** self.randint(1, 5))),
        }
        for locale in ("en_US", "de_DE"):
            _faker(locale).seed_instance(self.random())

    def say(self, name: str, **given: str) -> str:
        if name in self._inventions and name not in given:
            return self._inventions[name]()
        return super().say(name, **(self.facts | given))

    def template(self, name: str) -> str:
        return self.choice(_wording(self.tongue)[name])

    def day(self, day: date) -> str:
        return format_date(day, self.date_pattern, self.country.locale)

    def figures(self, amount: Decimal) -> str:
        return f"{amount:,.2f}".translate(self._separators)

    def money(self, amount: Decimal) -> str:
        return "-" * (amount < 0) + self._money.format(self.figures(abs(amount)))

    def price(self, most: int) -> Decimal:
        step = self.choice([1, 1, 5, 50, 100])
        return Decimal(self.randint(1, max(1, most * 100 // step)) * step).scaleb(-2)

    def invent_business(self, kind: str = "business", incorporated: float = 0.85) -> Business:
        brand = self.say(kind)
        name = brand + self.say("legal_form") * self.chance(incorporated)
        if self.chance(0.5 if kind == "shop" else 0.2):
            name, brand = name.upper(), brand.upper()
        letters = "".join(re.findall("[a-z]+", brand.lower())[: self.randint(1, 2)]) or "example"
        if self.chance(0.15):
            letters = self._coin().lower()
        address = [self.say("street"), self.say("city"), self.say("country")]
        if self.chance(0.12):
            address.insert(0, self.say("building"))
        return Business(name, brand, f"{letters}.com", address[: self.choice([2, 2, 3])])

    def _invent_person(self) -> str:
        forms = ["{first_name} {surname}", "{first_name} {letter}. {surname}"]
        forms += ["{first_name} {surname}", "{first_name} {first_name} {surname}"]
        return self.complete("{surname}{first_name}" if self.chinese else self.choice(forms))

    def _coin(self) -> str:
        if self.chinese:
            return "".join(self.sample(_HAN_SOUNDS, self.randint(2, 3)))
        return "".join(self.sample(_SOUNDS.split(), self.randint(2, 3))).capitalize()
