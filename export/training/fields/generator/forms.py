"""Forms with made-up profiles, from which the model learns to follow any site's profile."""

from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any

import msgspec

from appliance.fields.profile import Position, Profile, ValueType
from export.training.fields.examples import FieldExample
from export.training.fields.generator.author import Author
from export.training.fields.generator.typesetter import PlacedRun, Typesetter

_TYPES: list[ValueType] = ["amount", "number", "date", "code", "name", "text", "iban", "tax_id"]
_WORDINGS = {
    "amount": ["paid", "shipping", "subtotal", "total", "arrears", "cash", "tip", "balance"],
    "date": ["other_date", "other_term", "due_date", "date"],
    "code": ["other_number", "number"],
    "name": ["ship_to", "buyer", "seller"],
}


@dataclass
class _Form:
    author: Author
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)
    truth: dict[str, list[str]] = field(default_factory=dict)
    entries: list[tuple[str, str, Position]] = field(default_factory=list)
    used: set[str] = field(default_factory=set)

    def invent_label(self, kind: ValueType) -> str:
        author = self.author
        while True:
            label = author.complete(author.choice(["{noun}", "{noun} {noun}", "{coined}"]))
            if kind in _WORDINGS and author.chance(0.5):
                label = author.say(author.choice(_WORDINGS[kind]))
            if label.lower() not in self.used and label.replace(" ", "").isalpha():
                self.used.add(label.lower())
                return label

    def invent_value(self, kind: ValueType) -> tuple[str, str]:
        """What it means, and how it is printed."""
        author = self.author
        match kind:
            case "amount":
                amount = author.price(10 ** author.randint(1, 5))
                return str(amount), author.choice([author.money, author.figures])(amount)
            case "date":
                day = author.today + timedelta(author.randint(-300, 300))
                return day.isoformat(), author.day(day)
        wordings = {"number": "{small}|{digit}", "code": "{serial}", "iban": "{iban}"}
        wordings |= {"name": "{company}|{person}|{business}", "text": "{goods}|{street}|{noun}"}
        text = author.complete(author.choice(wordings.get(kind, "DE{digit}{d4}{d4}").split("|")))
        return text, text

    def add_field(self, name: str) -> None:
        author = self.author
        (kind,) = author.choices(_TYPES, [4, 3, 3, 3, 3, 3, 1, 1])
        label, weak, other = (self.invent_label(kind) for _ in range(3))
        (position,) = author.choices(["right", "below", "left", "above"], [12, 5, 1, 1])
        rule: dict[str, Any] = {"type": kind, "labels": [label], "weak_labels": [weak]}
        rule |= {"other_labels": [other]}
        if position in ("left", "above") or author.chance(0.15):
            rule["position"] = [position]
        value, printed = self.invent_value(kind)
        self.rules[name], self.truth[name] = rule, [value]
        place: Position = position  # type: ignore[assignment]
        draw = author.random()
        if draw < 0.6:
            self.entries.append((label, printed, place))
            self.entries += [(weak, self.invent_value(kind)[1], place)] * author.chance(0.25)
        elif draw < 0.7:
            self.entries.append((weak, printed, place))
        elif draw < 0.8 and kind not in ("name", "text"):
            rule["patterns"] = [f"by {(word := author.say('coined'))} (?P<value>.+)"]
            self.entries.append(
                ("", author.complete(f"{{noun}} {{noun}} by {word} ") + printed, "right")
            )
        else:  # left blank, or there only in a look-alike
            self.truth[name] = []
            qualified = (f"{author.say('noun')} {label.lower()}", printed, place)
            self.entries += author.choice([[], [(label, "", place)], [qualified]])
        self.entries += [(other, self.invent_value(kind)[1], place)] * author.chance(0.3)

    def add_sum(self) -> dict[str, Any]:
        terms = [self.author.price(500) for _ in range(2)]
        for name, amount in zip("xyz", (*terms, sum(terms, Decimal())), strict=True):
            self.rules[name] = {"type": "amount", "labels": [label := self.invent_label("amount")]}
            self.truth[name] = [str(amount)]
            self.entries.append((label, self.author.figures(amount), "right"))
        return {"sum": ["x", "y"], "equals": "z"}


def write_form(seed: int) -> FieldExample:
    author = Author("form", seed)
    author.facts |= {"rate": "20", "net": "", "domain": "example.com"}
    form, page = _Form(author), Typesetter(author, 100, author.choice([0, 0, 0.05, 0.15]))
    for name in "abcdefg"[: author.randint(1, 7)]:
        form.add_field(name)
    for _ in range(author.randint(0, 4)):
        kind = author.choice(_TYPES)
        form.entries.append((form.invent_label(kind), form.invent_value(kind)[1], "right"))
    author.shuffle(form.entries)
    checks = [form.add_sum()] if author.chance(0.2) else []
    if author.chance(0.5):
        page.columns(
            [[PlacedRun(0, author.say(wording))] for wording in ("company", "street", "contact")]
        )
    while form.entries:
        places = author.choice([[0.0], [0.0], [0, 0.5], [0, 0.35, 0.7]])[: len(form.entries)]
        page.columns(*(_set_entry(author, x, *form.entries.pop(0)) for x in places))
        page.skip(author.choice([0, 0, 1, 2]))
    profile = msgspec.convert({"version": 1, "fields": form.rules, "checks": checks}, Profile)
    return FieldExample(profile, author.country.locale, page.pages, form.truth)


def _set_entry(
    author: Author, x: float, label: str, value: str, at: Position
) -> list[list[PlacedRun]]:
    label += author.colon * (bool(label) and at in ("right", "below"))
    first, second = (label, value) if at in ("right", "below") else (value, label)
    if at in ("below", "above"):
        return [[PlacedRun(x, first)], [PlacedRun(x, second)]]
    if author.chance(0.5):
        return [[PlacedRun(x, f"{first} {second}".strip())]]
    return [[PlacedRun(x, first), PlacedRun(x + author.uniform(0.15, 0.25), second)]]
