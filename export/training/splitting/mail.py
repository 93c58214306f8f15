"""Made-up letters, forms, statements, identity documents and reports, as text and boxes."""

from datetime import timedelta
from functools import cache
from pathlib import Path

from faker import Faker

from appliance.document import Checkbox, Page
from appliance.toml_files import read_toml
from export.training.fields.generator.author import Author
from export.training.fields.generator.typesetter import PlacedRun, Typesetter


@cache
def _wording(language: str) -> dict[str, list[str]]:
    tables = read_toml(Path(__file__).with_name("wording.toml"), dict[str, dict[str, str]])
    return {key: text.split("|") for key, text in (tables["en"] | tables.get(language, {})).items()}


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)


class MailAuthor(Author):
    def __init__(self, topic: str, seed: int) -> None:
        super().__init__(topic, seed)
        sender = self.invent_business()
        self.facts |= {"domain": sender.domain, "name_a": sender.name, "title": self.say("noun")}
        self.facts |= dict(zip(("role_a", "role_b"), self.say("roles").split(","), strict=True))

    def template(self, name: str) -> str:
        own = _wording(self.tongue).get(name)
        return self.choice(own) if own else super().template(name)

    def ramble(self, sentences: int) -> str:
        """Running text that tells nothing."""
        fake = _faker(self.country.locale)
        fake.seed_instance(self.random())
        return " ".join(fake.sentence(self.randint(7, 20)) for _ in range(sentences))

    def take_paper(self) -> Typesetter:
        return Typesetter(self, self.randint(70, 125), self.choice([0, 0, 0.02, 0.06, 0.15]))


def write_letter(author: MailAuthor) -> list[Page]:
    page = author.take_paper()
    _set_addresses(author, page, 0.85)
    for wording, x, chance in (
        ("day", 0.7, 0.85),
        ("letter_subject", 0, 0.6),
        ("greeting", 0, 0.9),
    ):
        if author.chance(chance):
            page.row(PlacedRun(author.choice([0, x]), author.say(wording)))
    for _ in range(author.choice([1, 2, 3, 3, 4, 6, 14])):
        lines = [author.say("letter_line") for _ in range(author.choice([0, 0, 1, 2]))]
        page.paragraph(" ".join([*lines, author.ramble(author.randint(1, 4))]))
        if author.chance(0.06):
            page.columns(
                [[PlacedRun(0, author.say("noun")), PlacedRun(0.6, author.say("sum"))]] * 2
            )
    ending = [author.say("farewell")] * author.chance(0.88) + [author.say("person")]
    page.columns([[PlacedRun(0, text)] for text in ending])
    if author.chance(0.4):
        page.row(
            PlacedRun(0, author.say("company")), PlacedRun(0.5, author.complete("{phone} {iban}"))
        )
    return page.pages


def write_form(author: MailAuthor) -> list[Page]:
    page, ticks = author.take_paper(), author.choice([0, 0.1, 0.3, 0.5])
    if author.chance(0.5):
        page.row(
            PlacedRun(0, author.say("company")),
            PlacedRun(0.6, author.say("contact") * author.chance(0.4)),
        )
    page.row(PlacedRun(0.5, author.say("form_name"), "centre", author.choice([1, 1.5])))
    wordy = author.choice([0, 0.1, 0.4])
    for _ in range(author.randint(6, 32)):
        if author.chance(ticks):
            answers = author.say("answers").split(",")
            runs = (PlacedRun(0.6 + 0.13 * place, text) for place, text in enumerate(answers))
            page.row(PlacedRun(0, author.say("question")), *runs)
            for block in page.pages[-1].blocks[-len(answers) :] if author.chance(0.75) else ():
                block.checkboxes = [Checkbox(block.bbox, author.chance(0.4), block.text)]
        elif author.chance(wordy):
            page.paragraph(author.ramble(author.randint(1, 3)))
        elif author.chance(0.15):
            page.row(PlacedRun(0, author.say("form_note")))
        else:
            count = author.randint(1, 3)
            page.columns(*(_fill_entry(author, place / count) for place in range(count)))
    return page.pages


def write_statement(author: MailAuthor) -> list[Page]:
    page, balance = author.take_paper(), author.price(20_000)
    _set_addresses(author, page, 0.6)
    page.row(
        PlacedRun(
            author.choice([0, 0.6]), author.say("statement_name"), size=author.choice([1, 1.4])
        )
    )
    for _ in range(author.randint(1, 6)):
        label, value = author.say("statement_fact").split(",", 1)
        page.row(PlacedRun(0.5, label + author.colon), PlacedRun(0.75, value))
    for wording in ("opening", "closing")[: author.choice([0, 1, 2, 2, 2])]:
        page.row(PlacedRun(0.5, author.say(wording)), PlacedRun(1, author.say("sum"), "right"))
    _, _, *money = columns = author.say("statement_columns").split(",")
    places = [0, 0.16, *(1 - 0.15 * n for n in range(len(money), 0, -1))]
    page.row(*map(PlacedRun, places, columns))
    day, dated = author.today, author.choice([1, 1, 1, 0.4])
    author.date_pattern = author.choice([author.date_pattern, "dd MMM", "MM/dd", "dd.MM."])
    for _ in range(author.choice([4, 8, 12, 20, 40, 70])):
        day, amount = day + timedelta(author.randint(0, 2)), author.price(900)
        balance += amount
        cells = [
            PlacedRun(0, author.day(day) * author.chance(dated)),
            PlacedRun(0.16, author.say("transaction")),
        ]
        cells.append(
            PlacedRun(author.choice(places[2 : max(3, len(places) - 1)]), author.figures(amount))
        )
        page.row(*cells, *[PlacedRun(places[-1], author.figures(balance))] * (len(money) > 1))
    if author.chance(0.6):
        page.row(
            PlacedRun(0.16, author.say("closing")), PlacedRun(places[-1], author.figures(balance))
        )
    if author.chance(0.4):
        page.paragraph(author.ramble(3))
    return page.pages


def write_identity(author: MailAuthor) -> list[Page]:
    page = Typesetter(author, 46, author.choice([0.05, 0.3, 0.7]))
    page.row(PlacedRun(0, author.say("id_name")), PlacedRun(0.5, author.say("country").upper()))
    for _ in range(author.randint(3, 9)):
        label = author.say("id_label" if author.chance(0.6) else "coined")
        value = author.say(author.choice(["surname", "first_name", "day", "town", "serial"]))
        page.columns([[PlacedRun(0.35, label, size=0.6)], [PlacedRun(0.35, value.upper())]])
    if author.chance(0.3):  # a card, whose zone is on its back
        page.turn_page()
        page.columns(
            [[PlacedRun(0, author.say(wording))] for wording in ("id_label", "street", "town")]
        )
        for line in ("I<UTO{letter}{d4}{d4}", "{d4}{small}1F{d4}{small}2UTO", "{coined}<<{coined}"):
            page.row(PlacedRun(0, "".join(author.complete(line).upper().split()).ljust(30, "<")))
    elif author.chance(0.85):
        for line in ("P<UTO{coined}<<{coined}", "{letter}{d4}{d4}0UTO{d4}{small}1F{d4}{small}2"):
            page.row(PlacedRun(0, "".join(author.complete(line).upper().split()).ljust(44, "<")))
    return page.pages


def write_report(author: MailAuthor) -> list[Page]:
    page = author.take_paper()
    page.row(PlacedRun(0.5, author.complete("{noun} {noun}"), "centre", 1.6))
    for _ in range(author.randint(2, 16)):
        if author.chance(0.3):
            page.row(
                PlacedRun(
                    0, author.complete(author.choice(["{digit}. {noun}", "{noun}"])), size=1.2
                )
            )
        page.paragraph(author.ramble(author.randint(2, 7)))
        for _ in range(author.choice([0, 0, 0, 0, 5])):
            page.row(
                PlacedRun(0, author.say("noun")),
                *(PlacedRun(x, author.say("decimal")) for x in (0.5, 0.8)),
            )
    return page.pages


def _set_addresses(author: MailAuthor, page: Typesetter, chance: float) -> None:
    sender, x = author.invent_business(), author.choice([0, 0.65])
    contacts = [author.say("contact")] * author.chance(0.5)
    lines = [sender.name, *(sender.address + contacts) * author.chance(0.7)]
    page.columns([[PlacedRun(x, text)] for text in lines * author.chance(chance)])
    lines = [author.say("person"), *author.invent_business().address]
    page.columns([[PlacedRun(0, text)] for text in lines * author.chance(chance)])


def _fill_entry(author: MailAuthor, x: float) -> list[list[PlacedRun]]:
    label = author.say("form_label") + author.colon
    value = author.say(author.choice(["person", "day", "street", "phone", "noun", "serial", "sum"]))
    value = author.choices([value, "", "________"], [7, 3, 0.5])[0]
    apart = (
        [[PlacedRun(x, label), PlacedRun(x + 0.17, value)]],
        [[PlacedRun(x, label)], [PlacedRun(x, value)]],
    )
    return author.choice([*apart, [[PlacedRun(x, f"{label} {value}")]]])
