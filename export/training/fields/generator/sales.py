"""A sale's items, and the many ways in which its sums are worked out under them."""

from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from appliance.fields.catalogue import find_profile
from export.synthetic.business import SaleItem
from export.training.fields.generator.author import Author

_CENT = Decimal("0.01")
_RATES = [5, 6, 7, 8, 9, 10, 13, 15, 19, 20, 21, 22, 23]


def share_of(amount: Decimal, percent: int | Decimal) -> Decimal:
    return (amount * percent / 100).quantize(_CENT, ROUND_HALF_UP)


def draw_label(author: Author, kind: str, name: str, wording: str | None = None) -> str:
    """Mostly a usual label; else any that the profile lists, or one that nobody has listed."""
    rule, draw = find_profile(kind).fields.get(name), author.random()
    listed = [text for text in (rule.labels if rule else ()) if text.isascii() != author.chinese]
    if draw < 0.1 and listed:
        return author.choice(listed).capitalize()
    if draw > 0.94:
        return author.complete(author.choice(["{coined}", "{coined} {noun}"]))
    return author.say(wording or name)


@dataclass
class Bill:
    """Sums are added line by line, and `truth` keeps what each field then is."""

    author: Author
    kind: str
    items: list[SaleItem]
    rate: int
    lines: list[tuple[str, Decimal]] = field(default_factory=list)
    truth: dict[str, list[str]] = field(default_factory=dict)
    total: Decimal = Decimal()
    tax: Decimal = Decimal()

    @classmethod
    def invent(cls, author: Author, kind: str, most_price: int) -> "Bill":
        items = [
            SaleItem(
                author.say("goods"), author.choice([1, 1, 1, 2, 3, 10]), author.price(most_price)
            )
            for _ in range(author.choice([1, 1, 1, 2, 2, 3, 4, 5, 7, 10]))
        ]
        bill = cls(author, kind, items, author.choice(_RATES))
        bill.total = sum((item.amount for item in items), Decimal())
        rules = find_profile(kind).fields
        bill.truth = {name: [] for name, rule in rules.items() if rule.type == "amount"}
        author.facts |= {"rate": str(bill.rate), "net": author.figures(bill.total)}
        return bill

    def state(self, name: str, amount: Decimal, wording: str | None = None) -> None:
        """Print a field's amount."""
        self.lines.append((draw_label(self.author, self.kind, name, wording), amount))
        self.truth[name] = [str(amount)]

    def mention(self, wording: str, amount: Decimal, **given: str) -> None:
        """Print an amount that is no field's."""
        self.lines.append((self.author.say(wording, **given), amount))

    def charge(self, name: str, amount: Decimal, wording: str | None = None) -> None:
        self.state(name, abs(amount) if self.author.chance(0.4) else amount, wording)
        self.total += amount

    def work_out(self, prefix: str, extra: tuple[str, str]) -> None:
        """From the subtotal to the total. `extra` is a further charge: its field and wording."""
        author = self.author
        taxing = author.choices(["added", "included", "none", "zero", "parts"], [50, 20, 16, 7, 7])[
            0
        ]
        if author.chance(0.85 if taxing in ("added", "zero", "parts") else 0.35):
            plain = taxing in ("added", "parts") and author.chance(0.12)
            self.state("subtotal", self.total, "plain_total" if plain else f"{prefix}subtotal")
        if author.chance(0.14):
            self.charge("discount", -share_of(self.total, author.choice([0, 5, 10, 25])))
            if author.chance(0.3):
                self.mention(f"{prefix}subtotal", self.total)
                self.truth.pop("subtotal")
        if author.chance(0.16):
            self.charge(extra[0], share_of(self.total, author.choice([0, 4, 10, 10, 18])), extra[1])
        author.facts["net"] = author.figures(self.total)
        if taxing in ("added", "zero"):
            rate = self.rate + Decimal(author.choice([0, 0, 25, 875])) / 1000 * (prefix != "")
            self.tax = share_of(self.total, rate * (taxing == "added"))
            self.charge("tax", self.tax, f"{prefix}tax")
        elif taxing == "parts":
            self._tax_in_parts()
        elif taxing == "included":
            self.tax = share_of(self.total, Decimal(100 * self.rate) / (100 + self.rate))
        early = author.chance(0.25)
        if taxing == "included" and early:
            self.state("tax", self.tax, "included_tax")
        self.state("total", self.total, f"{prefix}total")
        if taxing == "included" and not early and author.chance(0.7):
            self.state("tax", self.tax, "included_tax")

    def divide(self) -> None:
        """The total is made up of those of two sections, such as the goods at each rate of tax."""
        author = self.author
        part = share_of(self.total, author.choice([0, 0, 20, 45, 70, 130]))
        amounts = author.sample([part, self.total - part], 2)
        sections = [(author.say("section_total"), amount) for amount in amounts]
        self.lines = [*sections, (draw_label(author, self.kind, "total", "total"), self.total)]
        self.truth = {"total": [str(self.total)]}
        if author.chance(0.5):
            tax = share_of(amounts[0], Decimal(100 * self.rate) / (100 + self.rate))
            self.lines[:0] = [(author.say("subtotal"), amounts[0] - tax), (author.say("tax"), tax)]
        self.tax = Decimal()

    def tabulate_tax(self) -> list[list[str]]:
        """A table of net, tax and gross amounts, with its headings."""
        author, net = self.author, self.total - self.tax
        figures = [author.figures(amount) for amount in (net, self.tax, self.total)]
        rows = [author.say("tax_table").split(","), [f"{self.rate}%", *figures]]
        parted = author.chance(0.3)
        if parted:  # between two rates
            base, tax = (share_of(amount, author.randint(1, 90)) for amount in (net, self.tax))
            parts = [(self.rate, net - base, self.tax - tax), (author.choice(_RATES), base, tax)]
            rows[1:] = [[f"{r}%", *map(author.figures, (b, t, b + t))] for r, b, t in parts]
        elif author.chance(0.3):
            rows.insert(author.randint(1, 2), ["0%", *[author.figures(Decimal())] * 3])
        summed = author.chance(0.6 if parted else 0.4)
        rows += [[author.say("plain_total"), *figures]] * summed
        if summed or not parted:
            self.truth["tax"] = [str(self.tax)]
        if not self.truth.get("subtotal"):
            self.truth.pop("subtotal", None)
        width = author.choice([3, 4, 4])
        return [row[:width] for row in rows]

    def _tax_in_parts(self) -> None:
        rates = self.author.choices(_RATES[:6], k=2)
        for rate in rates:
            self.tax += (part := share_of(self.total, rate))
            self.mention("part_tax", part, rate=str(rate))
        self.total += self.tax
        if self.author.chance(0.4):
            self.state("tax", self.tax, "tax_total")
