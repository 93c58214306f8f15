"""Whole pages of invoices, letters, forms and till receipts."""

from dataclasses import replace
from itertools import pairwise

from export.synthetic.layouts import passages
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.furniture import add_furniture
from export.synthetic.layouts.galley import (
    Align,
    Galley,
    GalleyRun,
    Size,
    Style,
    set_line,
    shift,
    wrap,
)
from export.synthetic.layouts.tables import table
from export.synthetic.layouts.wording import Babbler


def compose_business_page(random: Babbler) -> tuple[Galley, Size]:
    d, size = Design(random, random.uniform(8, 11.5)), (595.0, 842.0)
    d.body, d.pitch = d.tight, d.em * d.tight.leading
    margin, top = random.uniform(25, 75), random.uniform(30, 90)
    width, body = size[0] - 2 * margin, Galley()
    kind = random.choice(("invoice", "invoice", "invoice", "letter", "form", "form"))

    def add(galley: Galley, x: float = 0) -> None:
        body.add(galley, d.em * random.uniform(0.9, 3.5), x)

    openings = [_set_parties(d, width) for _ in range(random.randint(kind != "form", 2))]
    name = passages.heading(d, width, 0) if kind != "letter" else passages.entries(d, width)
    openings.insert(random.randint(0, len(openings)), name)
    for opening in openings:
        add(opening)
    if kind == "invoice":
        if random.chance(0.3):
            add(passages.paragraph(d, width))
        add(table(d, width, goods=True))
        wide = width * random.uniform(0.3, 0.6)
        totals = _set_sums(d, d.body, wide, random.randint(1, 5))
        body.add(totals, d.em * random.uniform(0.3, 2), width - wide)
    for _ in range(random.randint(0, 2) if kind == "invoice" else random.randint(2, 6)):
        if kind == "form":
            add(passages.heading(d, width, 2))
            body.add(random.choice((_set_boxes, _set_boxes, passages.entries))(d, width), d.em / 2)
        else:
            add(random.choices((passages.paragraph, passages.entries), (4, 1))[0](d, width))
    if random.chance(0.4):
        add(_set_parties(d, width))
    if random.chance(0.2):  # a clipping
        makers = (_set_parties, _set_parties, passages.entries, passages.items, table)
        clipping = random.choice(makers)(d, width := width * random.uniform(0.6, 1))
        return Galley().put(clipping, 20, 20), (width + 40, clipping.height + 40)
    foot = size[1] - random.uniform(60, 110)
    page = Galley().put(body.cut(foot - top), margin, top)
    if kind != "form" and random.chance(0.4):
        for n in range(count := random.randint(2, 4)):
            details = _set_address(d, d.small.scaled(0.85), width / count - d.em, "left").cut(45)
            page.put(Galley.of("footer", details.runs), margin + n * width / count, foot + 12)
    elif random.chance(0.6):
        add_furniture(d, page, size, (margin, top, margin + width, foot))
    return page, size


def _set_address(d: Design, style: Style, width: float, align: Align) -> Galley:
    random = d.random
    slots = ["name", "Title", "street", "town", "phone", "phone"]
    slots = random.choice((slots, slots, ["name", "street", "town"], ["Title", "street", "town"]))
    odds = 0.7 if len(slots) > 3 else 0.95
    texts = [random.say(slot) for slot in slots if slot == "street" or random.chance(odds)]
    label = random.chance(0.5)
    galley = d.stack(
        [random.label(1, 2) + ":" * random.chance(0.6)] * label + texts, style, width, align
    )
    galley.runs[0].style = d.vary(style, 0.5, 0, 0.1)
    return galley


def _set_parties(d: Design, width: float) -> Galley:
    """Addresses, particulars and logos, side by side."""
    random, galley = d.random, Galley()
    count, alike = random.choice((1, 2, 2, 2, 3)), random.chance(0.3)
    for n in range(count):
        wide, luck = width / max(2, count) - d.em * random.uniform(1, 4), random.random()
        if alike or luck < 0.55:
            align: Align = "right" if n == count - 1 and n and random.chance(0.4) else "left"
            part = _set_address(d, d.body, wide, align)
        elif luck < 0.88:
            part = passages.entries(d, wide)
        else:
            logo = wrap(random, random.title(1, 2), d.vary(d.body.scaled(2), 0.7, 0, 0.6), wide)
            part = Galley.of(("heading", "text", "header"), shift(logo, 0, 3 * d.em))
            part.drawings.append((0, 0, 4 * d.em, 3 * d.em))
        galley.put(part, n * width / count, d.em * random.choice((0, 0, 0, random.uniform(0, 3))))
    return galley


def _set_sums(d: Design, style: Style, width: float, count: int) -> Galley:
    random, galley = d.random, Galley()
    colon, right = random.choice(("", "", ":", " :")), random.chance(0.4)
    money, space = (
        random.choice(("{money}", "{decimal}", "${money}", "{money} €")),
        random.uniform(0, 0.7),
    )
    sign = random.say("CODE") if random.chance(0.15) else ""
    for _ in range(count):
        own = d.vary(style.scaled(random.choice((1, 1, 1, 1.3))), 0.25, 0, 0)
        label = random.label(1, 3) + random.complete(" {digit}%") * random.chance(0.2) + colon
        runs = wrap(random, label, own, 0.58 * width, "right" if right else "left")
        runs += [set_line(sign, own, 0.62 * width)] if sign else []
        runs.append(set_line(random.complete(money), own, width, 0, 1))
        galley.add(Galley.of("text", runs), d.em * space)
        if random.chance(0.2):
            galley.rulings.append((0, galley.height, width, galley.height))
    return galley


def _set_boxes(d: Design, width: float) -> Galley:
    """A form's rows of fields, which are ruled like a table but share no columns."""
    random, galley = d.random, Galley()
    boxed, under, colon = random.chance(0.6), random.chance(0.5), ":" * random.chance(0.6)
    high = d.em * random.uniform(*((2.5, 3.4) if under else (1.5, 2.4)))
    entered = replace(d.vary(d.body, 0.2, 0.2, 0.3), face=random.choice(("helv", "cour")))
    for row in range(random.randint(2, 7)):
        count, y = random.randint(1, 3), row * high
        xs = [0, *(width * (n + random.uniform(-0.3, 0.3)) / count for n in range(1, count)), width]
        for x, end in pairwise(xs):
            runs = [set_line(random.label(1, 3) + colon, d.small, x + 2, y + 2)]
            at = (x + d.em, y + 1.3 * d.em) if under else (x + runs[0].width + d.em * 1.5, y + 2)
            value = set_line(random.say("value"), entered, *at)
            runs += [value] * (value.x + value.width < end and random.chance(0.7))
            galley.put(Galley.of("text", runs), 0, 0)
            if boxed:
                galley.frame(x, y, end, y + high)
            else:
                galley.rulings.append((at[0], value.bottom + 1, end - d.em, value.bottom + 1))
        galley.height = y + high
    return galley


def compose_receipt(random: Babbler) -> tuple[Galley, Size]:
    d, galley = Design(random, 10), Galley()
    style = d.body = d.tight = replace(d.tight, face=random.choice(("cour", "cour", "helv")))
    width = d.em * random.uniform(19, 30)

    def add(part: Galley) -> None:
        if random.chance(0.4):
            part.rulings.append((0, -d.em / 3, width, -d.em / 3))
        galley.add(part, d.em * random.uniform(0.3, 1.6))

    name = wrap(
        random,
        random.title(1, 4),
        d.vary(style.scaled(random.uniform(1, 1.8)), 0.5, 0, 0),
        width,
        "centre",
    )
    add(Galley.of(("heading", "text"), name))
    galley.add(_set_address(d, style, width, "centre"))
    if random.chance(0.6):
        add(
            Galley.of(("heading", "text"), wrap(random, random.title(1, 2), style, width, "centre"))
        )
    add(passages.entries(d, width))
    count = random.randint(1, 9)
    add(
        _set_purchases(d, width, count) if random.chance(0.6) else _set_sums(d, style, width, count)
    )
    for _ in range(random.randint(1, 2)):
        add(_set_sums(d, style, width, random.randint(2, 5)))
    if random.chance(0.3):
        add(_set_purchases(d, width, 1, described=False))
    add(d.stack([random.label(2, 7) for _ in range(random.randint(1, 5))], style, width, "centre"))
    for run in galley.runs if random.chance(0.6) else ():
        run.text = run.text.upper()
    side, top = d.em * random.choice((1, 2, 3, 15)), d.em * random.uniform(1, 9)
    return Galley().put(galley, side, top), (
        width + 2 * side,
        galley.height + top + d.em * random.uniform(1, 20),
    )


def _set_purchases(d: Design, width: float, count: int, described: bool = True) -> Galley:
    """Figures in columns, with each description in front of them or on a row of its own."""
    random, runs, y = d.random, list[GalleyRun](), 0.0
    own_row, pitch = described and random.chance(0.6), d.em * d.body.leading
    columns = list(zip((0.6, 0.8, 1.0), ("digit", "decimal", "decimal"), strict=True))[
        random.randint(0, 1) :
    ]
    for row in range(-random.chance(0.8), count):
        if own_row and row >= 0:
            runs.append(set_line(random.label(1, 3), d.body, 0, y))
            y += pitch
        runs.append(
            set_line(
                random.complete("{d4}{d4}" if own_row and row >= 0 else "{Word}"), d.body, 0, y
            )
        )
        texts = ((x, random.say(slot if row >= 0 else "CODE")) for x, slot in columns)
        runs += [set_line(text, d.body, width * x, y, 1) for x, text in texts]
        y += pitch
    return Galley.of("table", runs)
