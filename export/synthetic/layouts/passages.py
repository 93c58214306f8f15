"""The things that are set in a column of text, each to a given width."""

from dataclasses import replace

from appliance.document import BlockType
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.galley import (
    Align,
    Galley,
    GalleyRun,
    open_with,
    set_line,
    shift,
    wrap,
)
from export.synthetic.layouts.wording import capitalise

_KEYS = ("{Word}:", "{CODE} {d4}:", "{Word} {digit}.", "{Word} {digit}:", "{year}", "{Title} –")


def paragraph(d: Design, width: float, resumed: bool = False) -> Galley:
    random, style = d.random, d.body
    text = random.paragraph(1, random.choice((1, 3, 5, 8)))
    if resumed:
        text = f"{random.words(1, 12)}{'。' if random.chinese else '. '}" + text * random.chance(
            0.8
        )
        return Galley.of("text", d.text(text.strip(), width))
    if random.chance(d.terse):
        text = random.label(2, 12) + random.choice(
            ("。", "：", "") if random.chinese else (*".:.,", "", "")
        )
    elif random.chance(0.1):
        text = text[:-1] + random.choice((":", ":", "", ".”", ".²", ".12"))
    head = (
        random.label(1, 5) + random.choice((". ", ": ", ": ", " "))
        if random.chance(d.run_in)
        else ""
    )
    head = head.upper() if d.run_in_capitals else head
    if not head and random.chance(d.dialogue):
        text = random.choice(("— ", "“")) + text
    if head and random.chance(0.2):
        head = f"{random.say('section')} {head}"
    if random.chance(0.04) and len(text) > 90:
        style = d.vary(style, 0.4, 0.7, 0.2)
    indent = d.indent * random.chance(0.3 if head else 0.9)
    runs = wrap(random, head + text, style, width, d.align, indent)
    if random.chance(0.06):  # a link, or stressed words
        stressed = random.choice(runs)
        stressed.lead = d.vary(style, 0.4, 0.4, 0.5), stressed.width * random.uniform(0.3, 1.2)
    return Galley.of("text", open_with(runs, d.vary(style, 0.8, 0.3, 0.1), style.width(head)))


def heading(d: Design, width: float, level: int) -> Galley:
    random = d.random
    style, capitals, align = d.headings[level]
    text = (
        random.say("standard")
        if random.chance(0.15)
        else random.label(1, random.choice((3, 3, 6, 6, 12, 17)))
    )
    if random.chance(0.08):
        text = f"{random.complete(random.choice(_KEYS))} {text}"
    text += random.choices((d.heading_end, ":", "?", f" ({random.say('CODE')})"), (40, 2, 2, 1))[0]
    text = text.upper() if capitals else text
    number = random.say("section") if d.numbered and random.chance(0.85) else ""
    if number.count(".") and number[-1].isdigit() and random.chance(0.15):
        style = d.tight  # such a number is enough
    if number and align == "left" and random.chance(0.6):
        runs = d.hang(number, text, style, width, style.size * random.uniform(1, 4))
    else:
        runs = wrap(random, f"{number} {text}".strip(), style, width, align)
    galley, luck = Galley.of("heading", runs), random.random()
    if luck < 0.1:
        right = width if luck < 0.05 else runs[-1].x + runs[-1].width
        galley.rulings.append((runs[0].x, runs[-1].bottom + 1, right, runs[-1].bottom + 1))
    elif luck < 0.15:
        shade = style.shaded(random)
        for run in runs:
            run.style = shade
        if random.chance(0.5):
            galley.frame(-3, -3, width, galley.height + 2)
    return galley


def items(d: Design, width: float, depth: int = 0) -> Galley:
    random, galley = d.random, Galley()
    marker = random.template(random.choice(("bullet", "counter")))
    left, tab = d.em * random.choice((0, random.uniform(0, 3))), d.em * random.uniform(0.7, 3)
    space = d.em * random.choice((0, random.uniform(0.1, 1.1)))
    long, titled, hangs = random.chance(0.5), random.chance(0.2), random.chance(0.85)
    end, lead = random.choice(("", "", ".", ";")), d.vary(d.body, 0.85, 0.2, 0.1)
    for number in range(start := random.choice((1, 1, 1, 4, 9)), start + random.randint(2, 7)):
        text = random.paragraph(1, 2) if long else random.label(1, 11) + end
        text = text.lower() if end == ";" else text
        head = random.label(1, 4) + random.choice(".:") + " " if titled and long else ""
        random.count = number
        sign = random.complete(marker)
        if hangs:
            runs = d.hang(sign, head + text, d.body, width - left, tab)
        else:
            runs = wrap(random, f"{sign} {head}{text}", d.body, width - left, d.align, d.indent)
        open_with(runs, lead, d.body.width(head))
        galley.add(Galley.of("list_item", runs), space, left)
        if depth < 2 and width > 22 * d.em and random.chance(0.14):
            galley.add(items(d, width - left - tab, depth + 1), space, left + tab)
    return galley


def references(d: Design, width: float) -> Galley:
    random, galley = d.random, Galley()
    style, space = random.choice((d.small, d.tight)), d.em * random.choice((0, 0, 0.3, 0.9))
    marker, tab = random.choice(("[{n}]", "{n}.", "", "")), d.em * random.uniform(1, 2.6)
    for number in range(start := random.randint(1, 60), start + random.randint(3, 22)):
        text, random.count = random.say("reference"), number
        if marker:
            runs = d.hang(random.complete(marker), text, style, width, tab)
        else:
            runs = wrap(random, text, style, width, d.align, -tab)
        galley.add(Galley.of("list_item" if marker else ("text", "list_item"), runs), space)
    return galley


def footnotes(d: Design, width: float) -> Galley:
    random, galley = d.random, Galley()
    tab, space = d.em * random.choice((0, 0, 1, 2)), d.em * random.choice((0, 0, 0.4))
    marker, indent = random.choice(("{n}", "{n}", "{n}.", "*")), d.indent * random.chance(0.5)
    for number in range(start := random.randint(1, 90), start + random.choice((1, 1, 2, 3, 6))):
        text, random.count = random.say("footnote"), number
        sign = random.complete(marker)
        if tab:
            runs = d.hang(sign, text, d.small, width, tab)
        else:
            runs = wrap(
                random, sign + random.choice(("", " ")) + text, d.small, width, d.align, indent
            )
        galley.add(Galley.of("footnote", runs), space)
    if random.chance(0.6):
        galley.rulings.append((0, -d.em / 2, width * random.choice((0.15, 0.3, 1)), -d.em / 2))
    return galley


def quotation(d: Design, width: float) -> Galley:
    random, margin = d.random, min(width / 8, d.em * d.random.uniform(1, 4))
    style = d.vary(random.choice((d.small, d.body)), 0, 0.4, 0.1)
    if random.chance(0.25):  # pulled out of the text
        style = d.vary(d.tight.scaled(random.uniform(1.05, 1.5)), 0.5, 0.4, 0.5)
        text = random.paragraph(2, 2)
        return Galley.of("text", d.stack([text], style, width, d.align).runs)
    runs = d.text(random.paragraph(1, 3), width - margin * random.randint(1, 2), style)
    return Galley.of("text", shift(runs, margin, 0))


def formula(d: Design, width: float) -> Galley:
    random, style = d.random, replace(d.body, slant=d.random.uniform(0, 0.1))
    style = d.vary(replace(style, stretch=random.uniform(0.9, 1.5)), 0.25, 0, 0)
    anchor, runs, y = d.formula_anchor, list[GalleyRun](), 0.0
    terms = random.choice((3, 5, max(3, int(width / d.em / 3))))
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        row, x, tall = [], 0.0, random.chance(0.5)
        for piece in range(random.randint(1, 4) if tall else 1):
            stacked = piece % 2
            for level in (0, 1.3) if stacked else (0.65 * tall,):
                text = random.say("term") if stacked else random.formula(random.randint(1, terms))
                row.append(
                    set_line(text, style.scaled(random.uniform(0.75, 1.1)), x, y + level * d.em)
                )
                row[-1].height = d.em * random.choice((0, 0, random.uniform(1, 1.3 + tall)))
            x += max(run.width for run in row[-1 - stacked :]) + d.em * random.uniform(0.1, 1)
            if x > width / 2:
                break
        runs += shift(row, max(0, anchor * (width - x)) or 2 * d.em, 0)
        y += d.em * (2.8 if tall else 1.5)
    if random.chance(0.55):
        number = random.complete(random.choice(("({small})", "({digit})", "({digit}.{small})")))
        runs.append(set_line(number, d.body, width, max(0, y / 2 - 0.75 * d.em), 1))
    galley, space = Galley(), d.em * random.uniform(0.2, 1.1)
    if random.chance(0.4):
        galley.add(Galley.of("text", d.text(capitalise(random.words(1, 16)), width)))
    galley.add(
        Galley.of("formula", [run for run in runs if run.x + run.width <= width + 1] or runs[:1]),
        space,
    )
    if random.chance(0.5):
        text = random.words(1, random.choice((2, 25))) + random.choice((".", ",", ""))
        galley.add(Galley.of("text", d.text(text, width)), space)
    return galley


def listing(d: Design, width: float) -> Galley:
    random, runs, depth, y = d.random, [], 0, 0.0
    style = replace(random.choice((d.small, d.tight)), face="cour", stretch=random.uniform(0.9, 1))
    style = style.shaded(random) if random.chance(0.3) else style
    step, left = style.width(" ") * random.choice((2, 4)), d.em * random.choice((0, 1, 2))
    for _ in range(random.randint(3, 14)):
        text = random.say("statement")
        runs += shift(wrap(random, text, style, width - left), left + depth * step, y)
        depth = min(3, depth + 1) if text[-1] in ":{>" else max(0, depth - random.chance(0.3))
        y = runs[-1].y + style.size * style.leading * random.choice((1, 1, 1, 1, 1, 2))
    return Galley.of("code", runs)


def contents(d: Design, width: float) -> Galley:
    """Entries with a page number or a detail at the right edge."""
    random, galley = d.random, Galley()
    dotted, dated, space = random.chance(0.4), random.chance(0.3), d.em * random.uniform(0, 1)
    numbered, strong = random.chance(0.5), d.vary(d.body, 0.7, 0, 0.2)
    bare = random.chance(0.3)  # the chief entries have no page
    if not dated and random.chance(0.6):
        style, _, align = d.headings[0]
        galley.add(Galley.of("heading", wrap(random, random.say("standard"), style, width, align)))
        galley.height += d.em * random.uniform(0.5, 3)
    for _ in range(random.randint(3, 6 if dated else 24)):
        chief = dated or random.chance(0.25)
        style, left = (strong, 0.0) if chief else (d.body, d.indent)
        text = f"{random.say('section') * (numbered and not dated)} {random.label(1, 8)}".strip()
        runs = shift(wrap(random, text, style, 0.75 * width - left), left, 0)
        detail = random.say("value" if dated else "small")
        last, number = runs[-1], set_line(detail, d.body, width, runs[-1].y, 1)
        paged = dated or not (chief and bare)
        if paged and dotted and not dated:
            dots = "." * max(4, int((number.x - last.x - last.width) / d.em * 3))
            last.text, last.width = f"{last.text} {dots} {detail}", width - last.x
        elif paged and number.x > last.x + last.width:
            runs.append(number)
        galley.add(Galley.of(("text", "list_item"), runs), space)
        if dated:
            galley.add(Galley.of("text", d.text(random.label(2, 14), 0.8 * width)))
    return galley


def index(d: Design, width: float) -> Galley:
    """Terms with their page numbers, some indented under others, in short and ragged lines."""
    random, galley = d.random, Galley()
    style, step = random.choice((d.small, d.tight)), d.em * random.uniform(0.8, 1.5)
    for _ in range(random.randint(4, 25)):
        pages = (random.say("small") for _ in range(random.randint(1, 4)))
        text = ", ".join([random.choice((random.words, random.label))(1, 4), *pages])
        left = step * random.chance(0.35)
        runs = wrap(random, text, style, width - left, "left", left - 2 * step)
        galley.add(Galley.of(("text", "list_item"), runs), 0, left)
    return galley


def entries(d: Design, width: float) -> Galley:
    """Labels with their values, each pair a block."""
    random, galley = d.random, Galley()
    colon, space = random.choice((":", ":", ":", " :", "")), d.em * random.choice((0, 0, 0.4, 1))
    style, tab = d.vary(d.tight, 0.4, 0, 0.1), min(width / 2, d.em * random.uniform(7, 16))
    manner = random.choice(("tab", "tab", "right", "joined" if colon else "right", "blank"))
    for _ in range(random.randint(2, 8)):
        label, value = random.label(1, 2) + colon, random.say("value")
        if manner == "joined":
            runs = wrap(random, f"{label} {value}", d.tight, width)
            open_with(runs, style, style.width(label))
        else:
            runs = wrap(random, label, style, tab - d.em / 2)
            align: Align = "right" if manner == "right" else "left"
            if random.chance(0.9):
                runs += shift(wrap(random, value, d.tight, width - tab, align), tab, 0)
        galley.add(Galley.of("text", runs), space)
        if manner == "blank":
            galley.rulings.append((tab, galley.height, width, galley.height))
    return galley


def caption(d: Design, width: float, of: BlockType) -> Galley:
    random, style = d.random, d.caption
    label = random.say(of) if random.chance(0.9) else ""
    text = (
        random.paragraph(1, 3)
        if random.chance(0.3)
        else random.label(2, 13) + "." * random.chance(0.5)
    )
    align: Align = random.choice((d.align, d.align, "centre"))
    if label and random.chance(0.15):
        runs = d.stack([label, text], style, width, align).runs
    else:
        runs = wrap(random, f"{label} {text}".strip(), style, width, align)
    open_with(runs, d.vary(style, 0.6, 0, 0.1), style.width(label))
    return Galley.of("caption" if label else ("caption", "text"), runs)


def exhibit_title(d: Design, width: float, of_table: bool = False) -> Galley:
    """It may pass for a heading, unless it is centred over a table."""
    random, (style, align) = d.random, d.exhibit_title
    text = random.complete(random.choice(("", "", "", "{year}-{year} "))) + random.label(2, 11)
    runs = wrap(random, text, style, width, align)
    return Galley.of("caption" if of_table and align == "centre" else ("caption", "heading"), runs)


def note(d: Design, width: float) -> Galley:
    runs = d.text(d.random.say("note"), width, d.vary(d.small, 0, 0.3, 0))
    return Galley.of(("text", "caption"), runs)


def title(d: Design, width: float) -> Galley:
    random, galley = d.random, Galley()
    align: Align = random.choice(("left", "centre"))
    style = d.vary(d.tight.scaled(random.uniform(1.25, 3)), 0.65, 0.05, 0.25)
    if random.chance(0.2):  # as a word processor's user sets it
        style, align = d.tight.scaled(random.uniform(1, 1.25)).bold(random), "centre"
    if random.chance(0.2):
        kicker = random.complete(random.choice(("Chapter {digit}", "PART {ROMAN}", "{digit}")))
        runs = wrap(random, kicker, style.scaled(random.uniform(0.7, 1.1)), width, align)
        galley.add(Galley.of("heading", runs))
    text = random.label(2, 15 if width > 20 * style.size else 6)
    runs = wrap(random, text.upper() if random.chance(0.2) else text, style, width, align)
    galley.add(Galley.of("heading", runs), d.em * random.uniform(1, 3))
    for texts, size, odds in (
        ([random.say("authors")], random.uniform(0.95, 1.25), 0.5),
        (
            [random.complete("{Title}, {Title}, {town}") for _ in range(random.randint(1, 4))],
            0.85,
            0.35,
        ),
        ([random.say(random.choice(("date", "url", "Sentence")))], random.uniform(0.8, 1.2), 0.25),
    ):
        if random.chance(odds):
            lines = d.stack(texts, d.vary(d.tight.scaled(size), 0.25, 0.3, 0.1), width, align)
            galley.add(lines, d.em * random.uniform(0.5, 2))
    return galley
