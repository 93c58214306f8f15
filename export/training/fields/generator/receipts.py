"""Till receipts, as scanned flat or photographed."""

from decimal import Decimal
from textwrap import wrap

from export.training.fields.examples import FieldExample
from export.training.fields.generator.author import Author, Business
from export.training.fields.generator.sales import Bill, draw_label, share_of
from export.training.fields.generator.typesetter import PlacedRun, Typesetter

_ABOVE_THE_NAME = {"survey": 0.08, "receipt_title": 0.12, "slogan": 0.01, "store": 0.04}


def write_receipt(seed: int) -> FieldExample:
    return _Receipt(Author("receipt", seed)).write()


class _Receipt:
    def __init__(self, author: Author) -> None:
        self.author, self.bill = author, Bill.invent(author, "receipt", author.choice([8, 30, 200]))
        wear = author.choice([0, 0.03, 0.06, 0.12, 0.25])
        curl = author.uniform(-1.3, 1.3) if author.chance(0.2) else 0
        self.columns = author.randint(32, 46)
        self.page = Typesetter(author, self.columns, wear, curl)
        self.page.spaced = author.choice([0, 0, 0.05, 0.3])
        self.truth: dict[str, list[str]] = {"merchant": [], "date": [], "number": []}
        self.case = str.upper if author.chance(0.35) else str
        self.money = author.money if author.chance(0.35) else author.figures
        self.whole = author.chance(0.92)  # else only some of its parts were caught

    def write(self) -> FieldExample:
        author, shop = self.author, self.author.invent_business("shop", incorporated=0.4)
        author.facts |= {"domain": shop.domain, "brand_name": shop.brand}
        late = author.chance(0.3)
        if self._has_part():
            self._head(shop)
        if self._has_part():
            self._details(dated=not late)
        itemised = self._has_part() and author.chance(0.93)
        if itemised:
            self._items()
        self._sums()
        if self._has_part():
            self._foot(dated=late)
        truth = self.bill.truth | self.truth
        if author.chance(0.5):
            self.page.join_blocks()
        return FieldExample("receipt", author.country.locale, self.page.pages, truth)

    def _has_part(self) -> bool:
        return self.whole or self.author.chance(0.3)

    def _centre(self, text: str, size: float = 1) -> None:
        if "\t" in text:
            left, right = text.split("\t", 1)
            self.page.row(PlacedRun(0, self.case(left)), PlacedRun(1, right, "right"))
        else:
            self.page.row(PlacedRun(0.5, text, "centre", size))

    def _head(self, shop: Business) -> None:
        author = self.author
        incorporated = shop.name != shop.brand
        for _ in range(author.choice([0, 0, 0, 0, 0, 1, 1, 2])):
            self.page.scribble(author.say("scribble"))
        for wording, chance in _ABOVE_THE_NAME.items():
            if author.chance(chance):
                self._centre(author.say(wording))
        if author.chance(0.4 if incorporated else 0.04):
            self._logo(shop, incorporated)
        if author.chance(0.993):
            self._name(shop, incorporated)
        registration = author.say(author.choice(["registration", "company_number"]))
        address = [author.say("premises")] * author.chance(0.3) + shop.address[:2]
        parts = [
            ([author.say("line_of_trade")], 0.02 if incorporated else 0.07),
            ([author.say("slogan")], 0.03 if incorporated else 0.2),
            ([registration], 0.6 if incorporated else 0.12),
            (author.say("formerly").split(";"), 0.04),
            ([author.say("branch")], 0.08 if incorporated else 0.2),
            (address[-author.choice([1, 2, 3, 3, 3, 3]) :], 0.92),
            ([author.say("contact")], 0.8),
            ([author.say("registration")], 0.3),
            (author.say("owner").split(";"), 0.05 * (not incorporated)),
            ([author.say("outlet")], 0.12),
        ]
        for lines, chance in parts:
            for line in lines if author.chance(chance) else ():
                self._centre(self.case(line))

    def _logo(self, shop: Business, incorporated: bool) -> None:
        """A company may trade under another name, which then stands over its own."""
        author = self.author
        other = incorporated and author.chance(0.6)
        logo = author.say("shop") if other else author.choice([shop.brand, shop.brand.split()[0]])
        logo = author.choice([logo, logo.lower(), logo.upper(), logo.upper()])
        if author.chance(0.25):
            self.page.scribble(logo)
        else:
            self._centre(logo, author.choice([1, 1, 1.5, 2.2]) if other else author.uniform(1.3, 3))
        if author.chance(0.2 * incorporated):
            self._centre(author.say(author.choice(["branch", "line_of_trade", "slogan"])))

    def _name(self, shop: Business, incorporated: bool) -> None:
        author, size = self.author, self.author.choice([1, 1, 1, 1.2, 1.4, 2])
        self.truth["merchant"] = [shop.name]
        width = self.columns / size * (author.uniform(0.45, 1) if author.chance(0.25) else 1)
        lines = wrap(shop.name, max(10, int(width)), break_long_words=False, break_on_hyphens=False)
        if len(lines) > 3 or (len(lines) > 1 and not incorporated and author.chance(0.5)):
            lines = [shop.name]
        if author.chance(0.04):
            self._centre(author.say("welcome").strip())
        elif author.chance(0.08):
            lines[0] = author.say("welcome") + lines[0]
        elif len(lines) == 1 and author.chance(0.05):
            lines = [author.complete(author.template("framed"), sign=shop.name)]
        if author.chance(0.3 if incorporated else 0.12):
            lines[-1] += author.say("branch_number") if not incorporated else ""
            lines[-1] += f" {author.say('company_number')}" * incorporated
        for line in lines:
            self._centre(line, size)

    def _stamp(self) -> str:
        author = self.author
        self.truth["date"] = [author.today.isoformat()]
        label = f"{draw_label(author, 'receipt', 'date')}{author.colon} " * author.chance(0.4)
        time = f" {author.randint(1, 23)}:{author.randint(10, 59)}" * author.chance(0.8)
        day = author.day(author.today)
        return label + (f"{time.strip()} {day}" if author.chance(0.15) else day + time)

    def _details(self, dated: bool) -> None:
        author = self.author
        parts = [author.say("till_detail") for _ in range(author.randint(0, 4))]
        if author.chance(0.6):
            self.truth["number"] = [number := author.say("serial")]
            label = draw_label(author, "receipt", "number", "receipt_number")
            parts.append(f"{label}{author.colon} {number}")
        parts += [self._stamp()] if dated else []
        author.shuffle(parts)
        if author.chance(0.3):
            self._centre(author.say("receipt_title"))
        while parts:
            second = parts.pop() if len(parts) > 1 and author.chance(0.5) else ""
            self.page.row(PlacedRun(0, parts.pop()), PlacedRun(1, second, "right"))

    def _items(self) -> None:
        author, style = self.author, self.author.randrange(4)
        flag = author.choice(["", "", "", " T", " A", " N"])
        if author.chance(0.07):  # fuel, or anything weighed
            for text in author.say("metered").split(";"):
                self._centre(text)
        if style == 0 and author.chance(0.7):
            self._table([author.say("headings").split(",")])
        for item in self.bill.items:
            name, amount = self.case(item.description[:22]), self.money(item.amount) + flag
            price = author.figures(item.unit_price)
            if style == 0:
                self._table([[name[:16], str(item.quantity), price, amount]])
            elif style == 1:
                self.page.row(PlacedRun(0, name))
                self.page.row(
                    PlacedRun(0.1, f"{item.quantity} x {price}"), PlacedRun(1, amount, "right")
                )
            else:
                self.page.row(
                    PlacedRun(0, f"{item.quantity} " * (style == 2) + name),
                    PlacedRun(1, amount, "right"),
                )

    def _table(self, rows: list[list[str]]) -> None:
        for first, *rest in rows:
            places = (0.52, 0.76, 1)[-len(rest) :]
            cells = (PlacedRun(x, text, "right") for x, text in zip(places, rest, strict=True))
            self.page.row(PlacedRun(0, first), *cells)

    def _sums(self) -> None:
        author, bill = self.author, self.bill
        bill.work_out("till_", ("service_charge", "service"))
        if author.chance(0.06):
            part = share_of(bill.total, author.randint(10, 60))
            bill.lines[:0] = [(author.say("department"), part)]
        elif author.chance(0.06):
            bill.divide()
        rounded = (bill.total * 2).quantize(Decimal("0.1")) / 2 + Decimal("0.00")
        if rounded != bill.total and author.chance(0.15):
            bill.state("rounding", rounded - bill.total)
            bill.state("total", rounded, "rounded")
            bill.total = rounded
        elif author.chance(0.06):
            self._amend()
        self._pay()
        author.facts["total_text"] = self.money(bill.total)
        indent, beside = author.choice([0, 0, 0.3]), author.chance(0.12)
        for label, amount in bill.lines:
            size = 1.5 if amount == bill.total and author.chance(0.2) else 1
            label, figures = self.case(label) + author.colon, self.money(amount)
            if author.chance(0.03):
                continue
            if author.chance(0.06):
                label = author.choice(
                    ["", f"{author.say('till_detail')}\t{label}", f"{label} {author.say('noun')}"]
                )
            figures += author.choice(
                [" T", " A", "*", f" {author.country.currency}"]
            ) * author.chance(0.04)
            if beside or author.chance(0.03):
                self.page.row(PlacedRun(1, f"{label} {figures}", "right", size))
            else:
                self.page.row(
                    PlacedRun(indent, label, size=size), PlacedRun(1, figures, "right", size)
                )

    def _amend(self) -> None:
        """A tip or a voucher after the total. People differ on which total is then the one."""
        author, bill = self.author, self.bill
        change = share_of(bill.total, author.choice([15, 20, -10, -30]))
        bill.mention("tip" if change > 0 else "discount", abs(change))
        bill.total += change
        bill.mention(author.choice(["till_total", "card"]), bill.total)
        for name in ("discount", "service_charge", "tendered"):
            bill.truth.pop(name, None)
        if author.chance(0.65):
            bill.truth["total"] = [str(bill.total)]

    def _pay(self) -> None:
        author, bill = self.author, self.bill
        way = author.random()
        if way < 0.4:
            note = author.choice([1, 5, 10, 20, 50, 100])
            cash = (bill.total // note + 1) * note + Decimal("0.00")
            bill.state("tendered", cash, "cash")
            bill.state("change", cash - bill.total)
            if author.chance(0.1):
                bill.lines.append(bill.lines.pop(-2))
        elif way < 0.78:
            bill.state("tendered", bill.total, author.choice(["card", "card", "cash"]))
            if author.chance(0.3):
                bill.state("change", Decimal("0.00"))
            elif author.chance(0.15):
                bill.mention("balance", Decimal("0.00"))

    def _foot(self, dated: bool) -> None:
        author, bill = self.author, self.bill
        if bill.tax and author.chance(0.2):
            self._centre(author.say("tax_summary") * author.chance(0.5))
            self._table(bill.tabulate_tax())
        for _ in range(author.randint(2, 5) * author.chance(0.25)):
            self._centre(author.say("card_slip"))
        if author.chance(0.1):
            self._centre(author.say("suggestion"))
            form = author.template("suggested")
            for share in (15, 18, 20):
                tip = share_of(bill.total, share)
                sums = {"tip": self.money(tip), "tipped": self.money(bill.total + tip)}
                self.page.row(PlacedRun(0.1, author.complete(form, share=str(share), **sums)))
        lines = [author.say("thanks") for _ in range(author.randint(0, 4))]
        lines += [self._stamp()] if dated else []
        owned = author.chance(0.06) and bool(self.truth["merchant"])
        lines += [author.say("owner").replace(";", " ")] * owned
        lines += [author.say("small_print") for _ in range(author.choice([0, 0, 1, 4]))]
        for line in author.sample(lines, len(lines)):
            self._centre(line)
