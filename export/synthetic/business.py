"""A sale, and the ways in which different countries write its dates and amounts."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal

from babel.dates import format_date
from babel.numbers import format_decimal

from export.synthetic.writer import Writer

_CENT = Decimal("0.01")
_CAPITALS = "零壹贰叁肆伍陆柒捌玖"

# Locale, date patterns and ways to mark the currency.
_ENGLISH_CUSTOMS = [
    ("en_US", ["MM/dd/y", "MMMM d, y", "MMM d, y", "y-MM-dd"], ["${}", "USD {}", "$ {}"]),
    ("en_GB", ["dd/MM/y", "d MMMM y", "dd-MMM-y", "dd/MM/yy"], ["£{}", "GBP {}"]),
    ("en_DE", ["dd.MM.y", "d MMM y", "y-MM-dd"], ["{} €", "EUR {}", "{} EUR"]),
]
_CHINESE_CUSTOMS = [("zh_CN", ["y年M月d日", "y年MM月dd日", "y-MM-dd", "y/MM/dd"], ["¥{}", "{}元"])]


@dataclass(frozen=True)
class Custom:
    """How one country writes dates and amounts."""

    locale: str
    date_pattern: str
    money_pattern: str

    @classmethod
    def choose(cls, writer: Writer) -> "Custom":
        locale, dates, monies = writer.choice(
            _CHINESE_CUSTOMS if writer.chinese else _ENGLISH_CUSTOMS
        )
        return cls(locale, writer.choice(dates), writer.choice(monies))

    def day(self, day: date) -> str:
        return format_date(day, self.date_pattern, self.locale)

    def number(self, amount: Decimal) -> str:
        return format_decimal(amount, "#,##0.00", self.locale)

    def money(self, amount: Decimal) -> str:
        return self.money_pattern.format(self.number(amount))


@dataclass(frozen=True)
class SaleItem:
    description: str
    quantity: int
    unit_price: Decimal

    @property
    def amount(self) -> Decimal:
        return self.quantity * self.unit_price

    def spell_row(self, custom: Custom) -> list[str]:
        prices = map(custom.number, (self.unit_price, self.amount))
        return [self.description, str(self.quantity), *prices]

    def truth(self) -> dict[str, str]:
        names = ("description", "quantity", "unit_price", "amount")
        return {name: str(getattr(self, name)) for name in names}


@dataclass(frozen=True)
class Sale:
    number: str
    date: date
    seller: str
    buyer: str
    items: list[SaleItem]
    rate: int  # of tax, in per cent

    @classmethod
    def invent(cls, writer: Writer, goods: str, most_items: int, top_price: int) -> "Sale":
        items = [
            SaleItem(
                writer.say(goods), writer.randint(1, 6), writer.randint(90, top_price * 100) * _CENT
            )
            for _ in range(writer.randint(2, most_items))
        ]
        day = date(2019, 1, 1) + timedelta(writer.randrange(8 * 365))
        rate = writer.choice([6, 9, 13] if writer.chinese else [5, 8, 10, 19, 20])
        return cls(
            writer.say("serial"), day, writer.say("company"), writer.say("company"), items, rate
        )

    def tax_on(self, item: SaleItem) -> Decimal:
        return (item.amount * self.rate / 100).quantize(_CENT, ROUND_HALF_UP)

    @property
    def subtotal(self) -> Decimal:
        return sum((item.amount for item in self.items), Decimal())

    @property
    def tax(self) -> Decimal:
        return sum(map(self.tax_on, self.items), Decimal())

    @property
    def total(self) -> Decimal:
        return self.subtotal + self.tax

    def truth(self) -> dict[str, str]:
        names = ("number", "date", "seller", "buyer", "subtotal", "tax", "total")
        return {name: str(getattr(self, name)) for name in names}


def in_capitals(amount: Decimal) -> str:
    """An amount under a trillion yuan in the numerals used on cheques and invoices."""
    yuan, cents = divmod(int(amount * 100), 100)
    jiao, fen = divmod(cents, 10)
    whole = _whole_in_capitals(yuan) + "元" if yuan or not cents else ""
    tenths = _CAPITALS[jiao] + "角" if jiao else "零" * bool(yuan and fen)
    return whole + tenths + (_CAPITALS[fen] + "分" if fen else "整")


def _whole_in_capitals(number: int) -> str:
    for size, unit in ((10**8, "亿"), (10**4, "万")):
        if number >= size:
            high, low = divmod(number, size)
            rest = "零" * (low < size // 10) + _whole_in_capitals(low) if low else ""
            return _whole_in_capitals(high) + unit + rest
    places = zip(f"{number:04}", ("仟", "佰", "拾", ""), strict=True)
    text = "".join(_CAPITALS[int(digit)] + unit * (digit != "0") for digit, unit in places)
    return re.sub("零+", "零", text).strip("零") or "零"
