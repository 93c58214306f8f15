"""Invoices and credit notes: a head of panels, a table of items, sums, and small print."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from appliance.fields.catalogue import find_profile
from export.synthetic.business import SaleItem, in_capitals
from export.training.fields.examples import FieldExample
from export.training.fields.generator.author import Author, Business
from export.training.fields.generator.sales import Bill, draw_label, share_of
from export.training.fields.generator.typesetter import Align, PlacedRun, Typesetter

Panel = list[list[PlacedRun]]
Pair = tuple[str, str]
_ALIGNMENTS: list[tuple[float, Align]] = [(0, "left"), (0, "left"), (1, "right"), (0.5, "centre")]


def write_invoice(seed: int) -> FieldExample:
    return _Invoice(Author("invoice", seed)).write()


def set_pairs(author: Author, pairs: list[Pair], x: float, width: float) -> Panel:
    """Labels with their values: run on, in two columns, or one over the other."""
    style, colon = author.choice(["run on", "columns", "columns", "flush", "over"]), author.colon
    if style == "run on":
        return [[PlacedRun(x, f"{label}{colon} {value}")] for label, value in pairs]
    if style == "over":
        return [[PlacedRun(x, text)] for label, value in pairs for text in (label + colon, value)]
    align: Align = "right" if style == "flush" else "left"
    second = x + width * (1 if style == "flush" else 0.55)
    return [
        [PlacedRun(x, label + colon), PlacedRun(second, value, align)] for label, value in pairs
    ]


class _Invoice:
    def __init__(self, author: Author) -> None:
        self.author = author
        self.bill = Bill.invent(author, "invoice", author.choice([20, 200, 200, 3000]))
        wear = author.choice([0, 0, 0, 0.02, 0.06, 0.15])
        self.page = Typesetter(author, author.randint(90, 130), wear)
        self.page.specks += author.choice([0, 0, 0.04])  # logos and stamps
        kind = author.choice(["business", "business", "business", "shop"])
        self.seller, self.buyer = author.invent_business(kind, 0.75), author.invent_business()
        if author.chance(0.07):
            self.seller = replace(self.seller, name=(name := author.say("person")), brand=name)
        if author.chance(0.25):
            name = author.say("courtesy") * author.chance(0.4) + author.say("person")
            self.buyer = Business(name, name, "", self.buyer.address)
        names = ("number", "date", "due_date", "seller", "buyer")
        self.truth: dict[str, list[str]] = {name: [] for name in names}
        self.credit, self.whole = author.chance(0.08), author.chance(0.9)
        self.money = author.money if author.chance(0.6) else author.figures
        self.count = author.choice([1, 1, 1, 1, 1, 2])
        self.due = author.today + timedelta(author.choice([0, 7, 14, 30, 30, 60]))
        author.facts |= {
            "seller": self.seller.name,
            "brand_name": self.seller.brand,
            "domain": self.seller.domain,
            "title": author.say("credit_title" if self.credit else "invoice_title"),
            "number": author.say("serial"),
            "date": author.day(author.today),
            "due": author.day(self.due),
            "count": str(self.count),
        }

    def write(self) -> FieldExample:
        author, bill = self.author, self.bill
        self._work_out()
        self._head()
        itemised = self._has_part()
        if itemised:
            self._table()
        if self._has_part() or not itemised:
            self._sums()
        else:
            bill.truth = {}
        if self._has_part():
            self._foot()
        if author.chance(0.4):
            self.page.join_blocks()
        return FieldExample(
            "invoice", author.country.locale, self.page.pages, bill.truth | self.truth
        )

    def _has_part(self) -> bool:
        return self.whole or self.author.chance(0.35)

    def _label(self, name: str, wording: str | None = None) -> str:
        """Not `say`, for which these names stand for the values."""
        facts, self.author.facts = self.author.facts, {}
        label = draw_label(self.author, "invoice", name, wording)
        self.author.facts = facts
        return label

    def _work_out(self) -> None:
        author, bill = self.author, self.bill
        if self.credit and author.chance(0.5):
            bill.items = [SaleItem(i.description, i.quantity, -i.unit_price) for i in bill.items]
            bill.total = -bill.total
        bill.work_out("", ("shipping", "shipping"))
        author.facts["total_text"] = author.money(bill.total)
        draw = author.random()
        if draw < 0.22:
            paid = share_of(bill.total, author.choice([100, 100, 100, 0, 30]))
            bill.mention("paid", paid * author.choice([1, -1]) + 0)
            bill.mention("balance", bill.total - paid)
        elif draw < 0.3:
            bill.mention("total", bill.total)
        elif draw < 0.34:
            arrears = author.price(500)
            bill.lines = [(author.say("arrears"), arrears)]
            bill.mention("new_charges", bill.total)
            bill.mention("balance", bill.total + arrears)
            bill.truth = {"total": [str(bill.total + arrears * author.chance(0.5))]}

    def _details(self) -> tuple[str, list[Pair]]:
        """The title, which may hold the number and the date, and the labelled details."""
        author, facts, pairs = self.author, self.author.facts, list[Pair]()
        title, draw = facts["title"], author.random()
        if draw < 0.08:
            title = author.say("dated_title")
        elif draw < 0.28:
            title += author.say("number_mark") + facts["number"]
        elif draw < 0.95:
            pairs.append((self._label("number", "credit_number" * self.credit), facts["number"]))
        if draw >= 0.28 and author.chance(0.08):
            title += author.complete(author.choice([" {year}", " {day}"]))
        self.truth["number"] = [facts["number"]] * (draw < 0.95)
        dated = author.chance(0.96)
        if draw >= 0.08 and dated:
            label = self._label("date", "credit_date" * self.credit)
            bare = author.choice(["", author.say("town") + ","])
            pairs.append((label if author.chance(0.9) else bare, facts["date"]))
        self.truth["date"] = [author.today.isoformat()] * (draw < 0.08 or dated)
        if author.chance(0.45):
            pairs.append((self._label("due_date"), facts["due"]))
            self.truth["due_date"] = [self.due.isoformat()]
        others = [self._other_detail() for _ in range(author.choice([0, 1, 2, 3, 5]) * self.whole)]
        for other in others:
            pairs.insert(author.randint(0, len(pairs)) if author.chance(0.5) else len(pairs), other)
        if self.credit and author.chance(0.7):
            pairs.append((author.say("credit_reference"), author.say("serial")))
            pairs += [(self._label("date"), author.say("earlier"))] * author.chance(0.4)
        return title, pairs

    def _other_detail(self) -> Pair:
        author, draw = self.author, self.author.random()
        if draw < 0.4:
            return author.say("other_number"), author.say("serial")
        if draw < 0.5:
            name = author.choice(["number", "date"])
            label = author.choice(find_profile("invoice").fields[name].other_labels)
            return label.capitalize(), author.say("day" if name == "date" else "serial")
        if draw < 0.75:
            near = author.today - timedelta(author.choice([0, 0, 1, 3, 10, -5, -30]))
            time = author.complete(" {small}:{small}") * author.chance(0.25)
            return author.say("other_date"), author.day(near) + time
        if draw < 0.85:
            return author.say("period"), author.complete("{earlier} - {day}")
        label, value = author.say("other_detail").replace("：", ":").split(":", 1)
        return label.strip(), value.strip()

    def _party(self, name: str, x: float, labelled: float, align: Align = "left") -> Panel:
        author, party = self.author, self.seller if name == "seller" else self.buyer
        self.truth[name] = [party.name]
        lines = [party.name, *party.address[: 3 * author.chance(0.92)]]
        if name == "seller":
            lines += [author.say("contact") for _ in range(author.randint(0, 2))]
        elif party.domain and author.chance(0.4):
            lines.insert(author.choice([0, 1, 1]), author.say("attention"))
        lines += [author.say("registration")] * author.chance(0.3)
        if author.chance(labelled):
            label = self._label(name) + author.colon
            if author.chance(0.75 - 0.6 * author.chinese):
                lines.insert(0, label)
            else:
                lines[0] = label + author.choice([" ", "\t"]) + lines[0]
        size = author.choice([1, 1, 1.3, 1.8]) if lines[0] == self.seller.name else 1
        return [[PlacedRun(x, text, align, 1 if n else size)] for n, text in enumerate(lines)]

    def _head(self) -> None:
        author, page = self.author, self.page
        if author.chance(0.06):
            page.row(PlacedRun(author.choice([0, 0.7]), author.say("page", n="1")))
        title, pairs = self._details() if self._has_part() else ("", [])
        heading = [
            [PlacedRun(author.choice([0, 0, 0.4, 0.7]), title, size=author.choice([1, 1.5, 2]))]
        ]
        logo: Panel = []
        if self.whole and author.chance(0.45):
            word = author.choice([self.seller.brand, self.seller.brand.split()[0]])
            self.truth["seller"] = [word]
            word = author.choice([word, word.upper(), word.lower()])
            logo = [[PlacedRun(author.choice([0, 0.4, 0.75]), word, size=author.uniform(1.5, 3))]]
            logo += [[logo[0][0]._replace(text=author.say("slogan"), size=1)]] * author.chance(0.2)
        style = author.choice(
            ["head", "head", "head", "sides", "sides", "window", "window", "foot"]
        )
        if not (self._has_part() and self._has_part()):
            style = "foot"
        across, early = author.chance(0.2), author.chance(0.5)
        details = [] if across else set_pairs(author, pairs, author.choice([0.6, 0.66]), 0.34)
        flush = style == "head" and early and not logo and author.chance(0.6)
        if flush:  # the title is level with the seller's name
            details = [[heading[0][0]._replace(x=0.7)], *details]
        page.columns(logo, heading * (early and not flush))
        if style == "head":
            x, align = author.choice(_ALIGNMENTS[: 1 if flush else None])
            beside = details if x == 0 and (flush or author.chance(0.5)) else []
            page.columns(self._party("seller", x, 0.12, align), beside)
            details = [] if beside else details
        elif style == "window":
            page.columns(self._party("seller", 0.7, 0) if author.chance(0.5) else [])
            joint = author.choice([" - ", " · ", " • ", ", ", " | "])
            page.row(
                PlacedRun(0, joint.join([self.seller.name, *self.seller.address[:2]]), size=0.7)
            )
            self.truth["seller"] = [self.seller.name]
        page.skip(author.uniform(0, 2))
        if style == "sides":
            page.columns([[run._replace(x=run.x - 0.6) for run in row] for row in details] * early)
            left, right = author.sample([0, 0.5], 2) if author.chance(0.4) else (0, 0.5)
            panels = self._party("seller", left, 0.55), self._party("buyer", right, 0.95)
            page.columns(*panels)
            page.columns(details * (not early))
        else:
            self._address(details, 0.15 if style == "window" else 0.7)
        page.skip(author.uniform(0, 2))
        page.columns(heading * (not early))
        for texts in zip(*pairs[:6], strict=True) if across else ():
            page.row(*(PlacedRun(n / len(texts), text) for n, text in enumerate(texts)))
        page.columns(set_pairs(author, pairs[6:] * across, 0, 0.4))
        if self.whole and author.chance(0.12):
            page.row(
                PlacedRun(
                    author.choice([0, 0.6]), f"{author.say('total')}\t{author.facts['total_text']}"
                )
            )
        if self.whole and author.chance(0.3):
            page.row(PlacedRun(0, author.say("greeting")))
        page.skip()

    def _address(self, details: Panel, labelled: float) -> None:
        author = self.author
        buyer = self._party("buyer", 0, labelled) if self._has_part() and author.chance(0.9) else []
        delivery: Panel = []
        if buyer and author.chance(0.2):
            name = author.choice([self.buyer.name, author.say("company")])
            lines = [author.say("ship_to") + author.colon, name, author.say("street")]
            lines[2:2] = [author.say("attention")] * author.chance(0.4)
            delivery = [[PlacedRun(0.32, text)] for text in lines]
        if author.chance(0.6):
            self.page.columns(buyer, delivery, details)
        else:
            shift = author.choice([0, 0.6])
            details = [[run._replace(x=run.x - shift) for run in row] for row in details]
            for panels in author.sample([[details], [buyer, delivery]], 2):
                self.page.columns(*panels)
                self.page.skip()

    def _table(self) -> None:
        author, page = self.author, self.page
        name, quantity, price, amount = author.say("headings").split(",")
        full, taxed, numbered = author.chance(0.75), author.chance(0.25), author.chance(0.3)
        dated = author.chance(0.12)

        def row(first: str, name: str, *figures: str) -> None:
            shown = (full, full, taxed, True)
            cells = zip((0.6, 0.74, 0.85, 1), figures, shown, strict=True)
            runs = (PlacedRun(x, text, "right") for x, text, wanted in cells if wanted)
            page.row(
                PlacedRun(0, first * (numbered or dated)),
                PlacedRun(0.12 * dated + 0.05 * numbered, name),
                *runs,
            )

        if author.chance(0.92):
            row(
                self._label("date") if dated else "#",
                name,
                quantity,
                price,
                author.say("tax_heading"),
                amount,
            )
        for number, item in enumerate(self.bill.items, start=1):
            first = (
                author.day(author.today - timedelta(author.randint(0, 5))) if dated else str(number)
            )
            figures = self.money(item.unit_price), f"{self.bill.rate}%", self.money(item.amount)
            row(first, item.description, str(item.quantity), *figures)
            if author.chance(0.15):
                page.row(PlacedRun(0.06, author.say("item_note")))
            if len(page.pages) < self.count and number == 2 and author.chance(0.5):
                so_far = sum((item.amount for item in self.bill.items[:2]), Decimal())
                page.row(
                    PlacedRun(0.6, author.say("carried")), PlacedRun(1, self.money(so_far), "right")
                )
                self._turn_page()
        page.skip(author.uniform(0, 2))

    def _turn_page(self) -> None:
        author = self.author
        self.page.row(PlacedRun(1, author.say("page", n=str(len(self.page.pages))), "right"))
        self.page.turn_page()
        if self.truth["number"] and author.chance(0.6):
            self.page.row(PlacedRun(0.6, f"{self._label('number')} {author.facts['number']}"))

    def _sums(self) -> None:
        author, page = self.author, self.page
        lines = [line for line in self.bill.lines if author.chance(0.975)]
        if author.chance(0.1):
            page.row(*(PlacedRun(0.2 + n / 7, label) for n, (label, _) in enumerate(lines)))
            page.row(
                *(PlacedRun(0.2 + n / 7, self.money(value)) for n, (_, value) in enumerate(lines))
            )
        else:
            x = author.choice([0.62, 0.82, 0])
            align: Align = "right" if x == 0.82 else "left"
            gap = author.choice([0.25, 1, 1]) if x == 0 else 1
            rows = [
                [
                    PlacedRun(x, label + author.colon, align),
                    PlacedRun(gap, self.money(value), "right"),
                ]
                for label, value in lines
            ]
            if x and author.chance(0.1):
                rows = [[PlacedRun(1, f"{a.text} {b.text}", "right")] for a, b in rows]
            notes = [
                [PlacedRun(0, author.say("bank_line"))]
                for _ in range(3 * (x > 0 and author.chance(0.15)))
            ]
            page.columns(notes * self.whole, rows)
        if author.chinese and self.bill.total > 0 and author.chance(0.4):
            page.row(PlacedRun(0, f"{author.say('in_words')}：{in_capitals(self.bill.total)}"))
        if self.bill.tax and self.whole and author.chance(0.2):
            page.row(PlacedRun(0, author.say("tax_summary") * author.chance(0.5)))
            for cells in self.bill.tabulate_tax():
                page.row(*(PlacedRun(0.15 + n / 6, text, "right") for n, text in enumerate(cells)))
        for _ in range(author.choice([0, 0, 0, 0, 0, 1, 2])):
            page.row(PlacedRun(author.choice([0, 0.6]), author.say("other_amount")))

    def _foot(self) -> None:
        author, page, seller = self.author, self.page, self.seller
        if len(page.pages) < self.count:
            self._turn_page()
        page.skip(author.uniform(1, 4))
        if author.chance(0.15):
            page.paragraph(author.say("pay_by"))
            self.truth["due_date"] = [self.due.isoformat()]
        printed = [author.say("terms") for _ in range(author.randint(0, 3))]
        for text in printed:
            page.paragraph(text)
        named = self.truth["seller"] == [seller.name]
        if author.chance(0.1):
            page.columns([[PlacedRun(0, author.say("closing"))], [PlacedRun(0, seller.name)]])
            printed.append(seller.name)
        page.skip(author.uniform(1, 10))
        if author.chance(0.3 if named else 0.45):
            columns = [
                [seller.name, *seller.address],
                [author.say("contact"), author.say("officers")],
            ]
            columns.append([author.say("bank_line") for _ in range(3)])
            columns.append([author.say("registration") for _ in range(2)])
            page.columns(
                *([[PlacedRun(n / 4, t, size=0.8)] for t in c] for n, c in enumerate(columns))
            )
            printed.append(seller.name)
        elif author.chance(0.3 if named else 0.75):
            printed += [author.say("footer"), author.say("registration"), author.say("bank_line")]
            page.columns([[PlacedRun(0.5, text, "centre", 0.8)] for text in printed[-3:]])
        if any(seller.name in text for text in printed):
            self.truth["seller"] = [seller.name]
        for _ in range(author.choice([0, 0, 0, 2, 5])):
            page.row(
                *(PlacedRun(n / 4, author.say("small_print")) for n in range(author.randint(1, 4)))
            )
        if author.chance(0.12):
            page.row(*(PlacedRun(x, author.say("form_line")) for x in (0, 0.5)))
        if author.chance(0.3):
            page.row(PlacedRun(1, author.say("page", n=str(self.count)), "right"))
