"""Contracts: with a preamble or a list of parties, as a letter or as one person's undertaking."""

from datetime import timedelta

from export.synthetic.business import in_capitals
from export.training.fields.examples import FieldExample
from export.training.fields.generator.author import Author
from export.training.fields.generator.invoices import set_pairs
from export.training.fields.generator.sales import draw_label
from export.training.fields.generator.typesetter import PlacedRun, Typesetter

_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def write_contract(seed: int) -> FieldExample:
    return _Contract(Author("contract", seed)).write()


class _Contract:
    def __init__(self, author: Author) -> None:
        self.author, self.english = author, author.tongue == "en"
        self.page = Typesetter(author, author.randint(85, 150), author.choice([0, 0, 0, 0.03, 0.1]))
        self.truth: dict[str, list[str]] = {"number": [], "date": [], "amount": []}
        self.names = [author.invent_business(incorporated=0.88).name for _ in range(2)]
        self.roles = author.say("roles").split(",")
        self.personal = self.english and author.chance(0.4)
        if self.personal:
            person = author.say("person")
            self.names[1] = author.choice([person, person, person.upper()])
            self.roles = ["Company", author.say("staff")]
        if self.english and author.chance(0.25 if self.personal else 0.55):
            short = [name.split()[0].strip(",") for name in self.names]
            self.roles = [short[0], self.roles[1] if self.personal else short[1]]
        self.named = False  # the second party is, before the signatures
        self.order = [0, 1]  # in which the parties are named
        if self.english and author.chance(0.7):
            author.date_pattern = "MMMM d, y" if author.country.locale == "en_US" else "d MMMM y"
        day = author.day(author.today)
        if self.english and author.chance(0.25):
            ordinal = f"{author.today.day}{_ENDINGS.get(author.today.day, 'th')}"
            day = "the " * author.chance(0.5) + f"{ordinal} day of {author.today:%B, %Y}"
        author.facts |= {"title": author.say("contract_title"), "date": day}
        author.facts |= {"role_a": self.roles[0], "role_b": self.roles[1], "name_a": self.names[0]}

    def write(self) -> FieldExample:
        author = self.author
        styles = [self._preamble, self._list, self._letter, self._undertaking]
        weights = [6, 2.5, 1.5, 1.5 * self.personal] if self.english else [2, 3, 0, 0]
        if author.chance(0.08):
            self._particulars(1)
        else:
            for _ in range(author.choice([0, 0, 1, 2, 3])):
                self.page.row(PlacedRun(author.choice([0, 0.8]), author.say("filing")))
            author.choices(styles, weights)[0]()
            self._clauses()
            self._signatures()
            first, second = ([self.names[n]] for n in self.order)
            self.truth |= {"party_a": first, "party_b": second}
        return FieldExample("contract", author.country.locale, self.page.pages, self.truth)

    def _party(self, n: int) -> str:
        author = self.author
        described = author.say("described_person" if self.personal and n else "described")
        parts = [described, author.say("defined", role=self.roles[n])]
        return self.names[n] + "".join(parts if author.chance(0.8) else reversed(parts))

    def _say(self, wording: str) -> None:
        """A paragraph that may name the parties and the date."""
        text = self.author.template(wording)
        if "{date}" in text or "{made}" in text:
            self.truth["date"] = [self.author.today.isoformat()]
        self.named |= "{b}" in text
        first, second = map(self._party, self.order)
        if self.author.chance(0.15):  # a text that has lost its paragraphs
            text = self.author.choice(["{filing} {title} ", ""]) + text + " {clause} {clause}"
        self.page.paragraph(self.author.complete(text, a=first, b=second).replace(" ,", ","))

    def _title(self) -> None:
        author = self.author
        if author.chance(0.3 if self.personal else 0.07):
            self.page.row(PlacedRun(0.5, self.names[0].upper(), "centre"))
        self.page.row(PlacedRun(0.5, author.facts["title"], "centre", author.choice([1, 1.4])))
        self.page.skip()

    def _particulars(self, chance: float) -> None:
        author, pairs = self.author, []
        if author.chance(0.7 * chance):
            self.truth["number"] = [number := author.say("serial")]
            pairs.append((draw_label(author, "contract", "number", "contract_number"), number))
        if author.chance(0.5 * chance):
            self.truth["date"] = [author.today.isoformat()]
            label = draw_label(author, "contract", "date", "contract_date")
            pairs.append((label, author.day(author.today)))
        if author.chance(0.4 * chance):
            pairs.append(
                (draw_label(author, "contract", "amount", "contract_amount"), self._price())
            )
        if author.chance(0.3 * chance):
            pairs.append((author.say("other_term"), author.say("day")))
        self.page.columns(set_pairs(author, pairs, author.choice([0, 0, 0.6]), 0.4))

    def _price(self) -> str:
        author = self.author
        amount = author.price(900) * author.choice([10, 100, 1000])
        self.truth["amount"] = [str(amount)]
        if author.chinese and author.chance(0.6):
            forms = ["{0}（{1}）", "{1}（大写：{0}）", "{0}"]
            return author.choice(forms).format(in_capitals(amount), author.money(amount))
        return author.money(amount)

    def _preamble(self) -> None:
        self._title()
        self._particulars(0.15 if self.english else 0.7)
        if self.author.chance(0.3):
            self.order.reverse()
        self._say("preamble" if self.author.chance(0.7) else "undated_preamble")

    def _list(self) -> None:
        author = self.author
        self._title()
        self._particulars(1)
        if self.english and author.chance(0.4):
            if author.chance(0.7):
                self.truth["date"] = [author.today.isoformat()]
                self.page.paragraph(author.complete("{this} {made}"))
            self.page.row(PlacedRun(0, author.say("between")))
            for n in self.order:
                self.page.paragraph(f"({n + 1}) " * author.chance(0.6) + self._party(n))
                self.page.row(PlacedRun(0, "and" * (not n)))
            return
        called = author.chance(0.75 if author.chinese else 0.2)
        self.roles = author.say("called" if called else "roles").split(",")
        pairs, trades = [], author.say("roles").split(",") * (author.chinese and author.chance(0.4))
        for n in self.order[:: -1 if called and author.chance(0.15) else 1]:
            role = f"{trades[n]}（{self.roles[n]}）" if called and trades else self.roles[n]
            pairs.append((role, self.names[n]))
            if author.chance(0.5):
                pairs.append(("地址" if author.chinese else "Address", author.say("street")))
        if author.chance(0.25):
            halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
            self.page.columns(
                *(set_pairs(author, h, x, 0.4) for h, x in zip(halves, (0, 0.5), strict=True))
            )
        else:
            self.page.columns(set_pairs(author, pairs, 0, 0.4))

    def _letter(self) -> None:
        author, page = self.author, self.page
        headed = author.chance(0.5)
        if headed:
            lines = self.names[0], author.say("street"), author.say("city")
            page.columns([[PlacedRun(0.5, text, "centre")] for text in lines])
        page.row(PlacedRun(author.choice([0, 0.7]), author.day(author.today)))
        self.truth["date"] = [author.today.isoformat()]
        lines = self.names[1], author.say("street"), author.say("city")
        reader = [author.say("person"), author.say("office")] * (
            not self.personal and author.chance(0.4)
        )
        subject = author.complete(author.choice(["Re: {title}", "Attention: {person}", ""]))
        page.columns(
            [[PlacedRun(0, t)] for t in (*reader, *lines, subject, author.say("salutation"))]
        )
        self._say(author.choice(["undertaking", "undated_preamble"]))
        self.order = [0, 1] if headed else [1, 0]

    def _undertaking(self) -> None:
        self._title()
        wording = self.author.choice(["undertaking", "undertaking", "first_person"])
        self._say(wording)
        self.order = [1, 0] if wording == "first_person" else [0, 1]

    def _clauses(self) -> None:
        author, page = self.author, self.page
        count = author.choice([1, 2, 3, 5, 7, 9, 12]) if self.english else author.randint(1, 6)
        priced = author.randrange(count) if not self.personal and author.chance(0.55) else None
        for number in range(count):
            sentences = [author.say("clause") for _ in range(author.randint(1, 3))]
            sentences += [
                author.say("boilerplate") for _ in range(author.randint(1, 3) * self.english)
            ]
            if number == priced and not self.truth["amount"]:
                sentences.insert(author.randint(0, 1), author.say("price", amount=self._price()))
            heading = f"{number + 1}. {author.say('clause_heading')}"
            if author.chance(0.5):
                page.row(PlacedRun(0, heading))
            else:
                sentences.insert(0, heading + ".")
            page.paragraph(("" if author.chinese else " ").join(sentences))
            page.skip(0.7)
            if author.chance(0.15):
                page.row(PlacedRun(0, author.say("running_foot") * self.english))
                page.turn_page()

    def _signatures(self) -> None:
        author, dated = self.author, bool(self.truth["date"])
        self._say("dated_witness" if author.chance(0.1 if dated else 0.35) else "witness")
        with_dates, blocks = author.chance(0.35 if self.truth["date"] else 0.8), []
        lags = [author.choice([0, 0, 0, 1, 4]) for _ in self.names]
        if not self.truth["date"] and with_dates:
            lags = [0, -lags[1]]  # a contract is made when the last party signs it
            self.truth["date"] = [author.today.isoformat()]
        if self.english and author.chance(0.5):
            author.date_pattern = author.choice(author.country.dates)
        for n in author.sample(self.order, 2):
            own = self.personal and n
            signer = self.names[n] if own else author.say("person")
            if own and author.chance(0.2) and self.named:  # without the middle name
                signer = f"{signer.split()[0]} {signer.split()[-1]}"
            name = author.choice([self.names[n], self.names[n].upper()])
            lines = [self.roles[n].upper() + author.colon] * author.chance(0.7 if own else 0.25)
            if not own and (n == 0 or self.named) and author.chance(0.2):
                short = " ".join(name.split()[:-1]).strip(",")
                lines = [author.choice([self.roles[n], short, short]).upper() + author.colon]
            elif not own:
                lines += [name]
            lines += [author.say("signed", signer=signer)]
            if author.chance(0.85):
                lines += [author.complete(author.template("signer"), signer=signer)]
                lines += [] if own else [author.say("office")]
            lines += [author.say("office")] * bool(own and author.chance(0.2))
            day = author.day(author.today + timedelta(lags[n]))
            blocks.append(lines + [f"{author.say('signing_date')}: {day}"] * with_dates)
        if self.english and author.chance(0.2):
            blocks[-1] += [
                author.say("street"),
                "Witness",
                author.say("signed", signer=author.say("person")),
            ]
        if author.chance(0.55):
            self.page.columns(
                *([[PlacedRun(n / 2, t)] for t in block] for n, block in enumerate(blocks))
            )
        else:
            x = author.choice([0, 0.5])
            self.page.columns([[PlacedRun(x, text)] for block in blocks for text in (*block, "")])
