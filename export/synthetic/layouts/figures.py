"""Photographs, charts and diagrams: their labels, and the ink that would be seen of them."""

from export.synthetic.layouts.design import Design
from export.synthetic.layouts.galley import Galley, GalleyRun, Part, Style, set_line, shift, wrap


def figure(d: Design, width: float, height: float, is_icon: bool = False) -> Galley:
    random = d.random
    style = d.vary(Style(d.em * random.uniform(0.5, 1.05), "helv"), 0.15, 0, 0.15)
    galley = Galley(height)
    sorts = _photograph, _chart, _diagram, _screenshot
    draw = _icon if is_icon else random.choices(sorts, (7, 9, 4, 1.5))[0]
    panels = random.choice((1, 1, 2, 3)) if width > 30 * d.em and draw is not _screenshot else 1
    runs: list[GalleyRun] = []
    for number in range(panels):
        panel = Galley()
        own = draw(d, panel, style, width / panels - d.em * (panels > 1), height)
        if panels > 1 and random.chance(0.5):
            own.append(set_line(random.choice(("(a)", "(b)", "A", "C")), style.scaled(1.3)))
        galley.put(panel, number * width / panels, 0)
        runs += shift(own, number * width / panels, 0)
    if random.chance(0.2):
        galley.frame(0, 0, width, height)
    kept: list[GalleyRun] = []
    for run in runs:
        if not any(
            run.x < other.x + other.width and other.x < run.x + run.width
            for other in kept
            if run.y < other.bottom and other.y < run.bottom
        ):
            kept.append(run)
    galley.parts = [Part(("figure",), kept, (0, 0, width, height))]
    return galley


def _scatter(
    d: Design, style: Style, width: float, height: float, slot: str, most: int
) -> list[GalleyRun]:
    random = d.random
    return [
        set_line(random.say(slot), style, width * x, (height - style.size) * random.random(), x)
        for x in (random.random() for _ in range(random.randint(0, most)))
    ]


def _photograph(
    d: Design, ink: Galley, style: Style, width: float, height: float
) -> list[GalleyRun]:
    ink.drawings.append((0, 0, width, height))
    style = style.shaded(d.random).scaled(d.random.uniform(0.7, 2))
    if d.random.chance(0.25):  # of a sign, or of notes
        return _diagram(d, Galley(), style, width, height)
    return _scatter(d, style, width, height, "entry", d.random.choice((0, 1, 3, 10)))


def _icon(d: Design, ink: Galley, style: Style, width: float, height: float) -> list[GalleyRun]:
    ink.drawings.append((0, 0, width, height))
    style = d.vary(style.scaled(d.random.uniform(1, 3)), 0.6, 0, 0.6)
    return _scatter(d, style, width, height, "CODE", 1)


def _screenshot(
    d: Design, ink: Galley, style: Style, width: float, height: float
) -> list[GalleyRun]:
    if d.random.chance(0.6):
        ink.drawings.append((0, 0, width, height))
    else:  # it is pale, but for a button
        ink.drawings.append((width / 4, height * 0.7, width / 2, height * 0.9))
    ys = range(0, int(height - style.size), int(2 * style.size) + 1)
    small = style.scaled(0.75)
    return [
        set_line(d.random.say("entry"), small, width * x, y)
        for y in ys
        for x in (0.03, 0.4)
        if d.random.chance(0.6)
    ]


def _diagram(d: Design, ink: Galley, style: Style, width: float, height: float) -> list[GalleyRun]:
    random, runs = d.random, []
    columns, rows = random.randint(1, 4), max(1, min(random.randint(2, 4), int(height / d.em / 4)))
    wide, high, square = width / columns, height / rows, random.chance(0.5)
    style = style.shaded(random) if random.chance(0.5) else style
    for n in range(columns * rows):
        x, y = (n % columns + random.uniform(0, 0.2)) * wide, n // columns * high
        if n and random.chance(0.3):
            continue
        own = wrap(random, random.label(1, 4), style, 0.65 * wide, "centre")
        runs += [run for run in shift(own, x + wide / 20, y + high / 6) if run.bottom < height]
        if square:
            ink.frame(x, y, x + 0.75 * wide, y + 0.7 * high)
    if not square or random.chance(0.7):
        margin = random.uniform(0, 0.2)
        ink.drawings.append((width * margin, height * margin, width * (1 - margin), height * 0.9))
    return runs


def _chart(d: Design, ink: Galley, style: Style, width: float, height: float) -> list[GalleyRun]:
    random, em, runs = d.random, style.size, []
    lying = random.chance(0.2)
    left, top, foot = (width / 3 if lying else 4.5 * em), 0.0, height - 1.5 * em
    if random.chance(0.08):
        runs.append(set_line(random.label(1, 3), d.vary(style, 0.5, 0, 0), width / 2, 0, 0.5))
        top = 2 * em
    right = width
    key = random.choice(("", "", "■", "■ ", "— "))
    names = [key + random.say("column") for _ in range(random.choice((0, 0, 2, 3, 4)))]
    if names and random.chance(0.5):
        foot -= em * random.uniform(1.5, 3.5)
        spots = ((n + 1) / (len(names) + 1) for n in range(len(names)))
        runs += [
            set_line(t, style, width * x, height - em, 0.5)
            for t, x in zip(names, spots, strict=True)
        ]
    elif names:
        right = width * random.choice((0.75, 1))
        runs += [set_line(t, style, 0.78 * width, top + 1.5 * em * n) for n, t in enumerate(names)]
    if random.chance(0.5):
        foot -= 1.6 * em
        strong = d.vary(style.scaled(random.uniform(1, 1.3)), 0.4, 0, 0)
        runs.append(set_line(random.say("column"), strong, (left + right) / 2, foot + 2 * em, 0.5))
    if random.chance(0.5):
        text = random.say("column")
        length = max(em, min(style.width(text), foot - top))
        runs.append(GalleyRun(text, 0, (top + foot - length) / 2, em, style, height=length))
    slot = "entry" if lying else random.choice(("small", "decimal", "count", "percent", "digit"))
    ticks, gridded = (
        max(2, min(random.randint(4, 11), int((foot - top) / em / 1.3))),
        random.chance(0.4),
    )
    for n in range(ticks):
        y = top + (foot - top - em / 2) * n / (ticks - 1)
        runs.append(set_line(random.say(slot), style, left - em / 2, y, 1))
        if gridded or n == ticks - 1:
            ink.rulings.append((left, y + em / 2, right, y + em / 2))
    if random.chance(0.6):
        ink.rulings.append((left, top, left, foot))
    if not lying and random.chance(0.15):  # a second scale
        right -= 4 * em
        levels = (top + (foot - top - em / 2) * n / (ticks - 1) for n in range(ticks))
        runs += [set_line(random.say("count"), style, right + em / 2, y) for y in levels]
    if lying:
        for n in range(ticks * random.chance(0.7)):
            y, x = (
                top + (foot - top - em / 2) * n / (ticks - 1),
                random.uniform(left, right - 3 * em),
            )
            runs.append(set_line(random.say("percent"), style, x, y))
    slot, count = (
        random.choice(("year", "small", "digit", "Word", "decimal")),
        random.randint(3, 10),
    )
    valued, crossed = not lying and random.chance(0.4), gridded and random.chance(0.4)
    unit = "年" * (random.chinese and slot == "year")
    if crowded := random.chance(0.2):  # the labels are read as one line
        text = random.space.join(random.say(slot) + unit for _ in range(count))
        text = (text * 9)[: max(2, int(len(text) * (right - left) / style.width(text)))].strip()
        runs.append(set_line(text, style, left, foot + em / 2))
    for n in range(count):
        x = left + (right - left) * (n + 0.5) / count
        if not crowded:
            runs.append(set_line(random.say(slot) + unit, style, x, foot + em / 2, 0.5))
        y = random.uniform(top, foot - em)
        if crossed:
            ink.rulings.append((x, top, x, foot))
        if valued:
            runs.append(set_line(random.say(random.choice(("small", "percent"))), style, x, y, 0.5))
        if random.chance(0.15):
            ink.drawings.append((x - em, y + em, x + em, foot))
    if random.chance(0.85):
        ink.drawings[:] = [(left + em, random.uniform(top, (top + foot) / 2), right - em, foot)]
    return runs
