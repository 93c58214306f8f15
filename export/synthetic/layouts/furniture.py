"""Running heads and feet, page numbers, letterheads and stamps in the margin."""

from dataclasses import replace

from appliance.document import BlockType
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.galley import Align, Galley, GalleyRun, Rect, Size, set_line

_PLACES: dict[Align, float] = {"left": 0, "centre": 0.5, "right": 1}


def add_furniture(
    d: Design, page: Galley, size: Size, body: Rect, letterhead: bool = False
) -> None:
    random = d.random
    left, top, right, foot = body
    if letterhead or random.chance(0.68):
        head = (
            _set_letterhead(d, right - left)
            if letterhead
            else _set_band(d, right - left, "header", top)
        )
        y = max(2, top - head.height - d.em * random.uniform(0.9, 4.5))
        if head.height + y < top - d.em / 2:
            if random.chance(0.3):
                head.rulings.append((0, head.height + 2, right - left, head.height + 2))
            page.put(head, left, y)
    if random.chance(0.7):
        room = size[1] - foot
        band = _set_band(d, right - left, "footer", room)
        y = min(room - band.height - 2, d.em * random.uniform(0.9, 5))
        if y > d.em / 2:
            if random.chance(0.2):
                band.rulings.append((0, -3, right - left, -3))
            page.put(band, left, foot + y)
        if room - y - band.height > 2.5 * d.em and random.chance(0.2):
            stamp = set_line(random.say("imprint"), d.small, size[0] / 2, size[1] - 1.5 * d.em, 0.5)
            page.put(Galley.of("footer", [stamp]), 0, 0)
    for _ in range(random.chance(0.25 if random.chinese else 0.08) * random.choice((1, 1, 3))):
        style, text = d.small.scaled(random.uniform(0.8, 2)), random.say("imprint")
        length = min(style.width(text), 0.8 * size[1])
        x = random.choice((left / 3, size[0] - (size[0] - right) / 2))
        y = (size[1] - length) * random.random()
        upright = GalleyRun(text, x, y, style.size, style, height=length)
        if random.chinese:
            text = random.words(2, 4)
            upright = GalleyRun(
                text, x, y, style.size, style.shaded(random), height=style.width(text)
            )
        tab = set_line(random.say("small"), style, x, y)
        page.put(Galley.of(("header", "footer"), [upright if random.chance(0.8) else tab]), 0, 0)


def _set_letterhead(d: Design, width: float) -> Galley:
    """A logo with a name, and the particulars of the sender or of the document across from it."""
    random, head = d.random, Galley()
    side, style = (
        random.choice((0, 0.55)),
        d.vary(d.tight.scaled(random.uniform(1, 2.4)), 0.6, 0.1, 0.6),
    )
    logo = d.stack(
        [random.complete(random.choice(("{WORD}", "{Word} {Word}")))], style, width / 3, "left"
    )
    if random.chance(0.6):
        logo.add(d.stack([random.label(2, 5)], d.vary(d.small, 0, 0.2, 0.6), width / 3, "left"))
    head.put(Galley.of("header", logo.runs), side * width + 4 * d.em, 0)
    if random.chance(0.8):
        head.drawings.append((side * width, 0, side * width + 3.5 * d.em, 3.5 * d.em))
    if random.chance(0.7):
        slots = random.choice((("running",), ("street", "town", "phone", "Title")))
        texts = [random.say(random.choice(slots)) for _ in range(random.randint(1, 4))]
        details = d.stack(
            texts, d.vary(d.small, 0.1, 0, 0.4), 0.42 * width, "left" if side else "right"
        )
        if random.chance(0.35):  # a document's number, revision and dates, in two columns
            details = d.stack([random.say("running") for _ in texts], d.small, 0.22 * width, "left")
            dates = [random.complete("{Word}: {date}") for _ in texts]
            details.put(d.stack(dates, d.small, 0.19 * width, "right"), 0.23 * width, 0)
        head.put(Galley.of("header", details.runs), (0.55 - side) * width, 0)
    if random.chance(0.2):  # on a band of colour
        shade = d.body.shaded(random)
        for run in head.runs:
            run.style = replace(run.style, paper=shade.paper, colour=shade.colour)
    return head


def _set_band(d: Design, width: float, kind: BlockType, room: float) -> Galley:
    random, band = d.random, Galley()
    style = d.vary(d.tight.scaled(min(1, random.uniform(0.65, 1.15))), 0.2, 0.25, 0.2)
    style = style.shaded(random) if random.chance(0.08) else style
    words = "imprint" if kind == "footer" else "running"
    slots = random.choices(
        (["folio"], [words], ["folio", words], [words, words], [words, words, "folio"]),
        (8 if kind == "footer" else 2, 4, 7, 3, 2),
    )[0]
    aligns = random.sample(list(_PLACES), len(slots))
    shared = "centre" in aligns and len(slots) > 1
    wide = (
        width
        if len(slots) == 1
        else width * (0.6 if "folio" in slots[:1] else 0.31 if shared else 0.48)
    )
    if slots[0] == "folio" and len(slots) == 2 and random.chance(0.3):  # they stand together
        folio = set_line(random.say("folio"), style)
        title = set_line(random.say(words), style, folio.width + d.em * random.uniform(1, 3))
        return Galley.of(kind, [folio]).put(Galley.of(kind, [title]), 0, 0)
    for slot, align in zip(slots, aligns, strict=True):
        rows = 1 if slot == "folio" else random.choice((1, 1, 1, 1, 1, 2, 2, 3))
        texts, own = [random.say(slot) for _ in range(rows)], style
        x = (width - wide) * _PLACES[align]
        if slot != "folio" and random.chance(0.12):  # a logo, or a journal's name
            texts = [random.complete(random.choice(("{WORD}", "{Word}", "{Word} {Word}")))]
            own = d.vary(d.tight.scaled(random.uniform(1, 2)), 0.6, 0.1, 0.7)
            if align != "centre":
                edge = -3.5 * d.em if align == "left" else width + d.em / 2
                band.drawings.append((edge, -d.em / 2, edge + 3 * d.em, min(room / 2, 2.5 * d.em)))
        elif kind == "footer" and len(slots) == 1 and slot != "folio" and random.chance(0.2):
            texts, own = [f"{texts[0]} {random.paragraph(1, 2)}"], d.small.scaled(0.8)
        runs = d.stack(texts, own, wide, align).runs
        band.put(Galley.of(kind, runs), x, 0)
    return band
