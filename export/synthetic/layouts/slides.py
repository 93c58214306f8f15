"""Slides, and the panels that stand side by side on them and on pages."""

from dataclasses import replace

from export.synthetic.layouts import passages
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.figures import figure
from export.synthetic.layouts.furniture import add_furniture
from export.synthetic.layouts.galley import Align, Galley, Size, wrap
from export.synthetic.layouts.tables import table
from export.synthetic.layouts.wording import Babbler


def compose_slide(random: Babbler) -> tuple[Galley, Size]:
    d, size = Design(random, random.uniform(7, 17)), (720.0, random.choice((405.0, 405.0, 540.0)))
    d.align, d.indent, d.space = "left", 0, d.em * random.uniform(0.4, 1.5)
    left, top = random.uniform(20, 70), random.uniform(15, 45)
    width, height, body = size[0] - 2 * left, size[1] - top - 30, Galley()
    if random.chance(0.3):  # the chapter's name
        style = d.vary(d.small, 0.3, 0, 0.7)
        body.add(Galley.of(("header", "text"), d.text(random.label(1, 6), width, style)))
    style = d.vary(d.tight.scaled(random.uniform(1.3, 30 / d.em + 0.3)), 0.6, 0, 0.4)
    align: Align = "centre" if random.chance(0.2) else "left"
    title = wrap(random, random.label(1, random.choice((5, 16))), style, width, align)
    body.add(Galley.of("heading", title), d.em * random.uniform(0.3, 1.5))
    if random.chance(0.3):
        style = d.vary(d.tight.scaled(random.uniform(1, 1.3)), 0.1, 0, 0.5)
        body.add(Galley.of("text", wrap(random, random.label(8, 18), style, width, align)), d.em)
    for _ in range(random.randint(1, 3)):
        makers = panels, passages.items, passages.paragraph, table, _set_illustrated
        make = random.choices((*makers, illustrated_points), (5, 3, 1, 2, 2, 1))[0]
        if make is not panels and random.chance(0.3):
            body.add(passages.heading(d, width, 1), d.em * random.uniform(1, 2))
        body.add(make(d, width), d.em * random.uniform(1, 3))
    page = Galley().put(body.cut(height), left, top)
    add_furniture(d, page, size, (left, top, left + width, top + height))
    return page, size


def _set_illustrated(d: Design, width: float) -> Galley:
    wide = width * d.random.uniform(0.35, 0.6)
    picture = passages.exhibit_title(d, wide)
    picture.add(figure(d, wide, wide * d.random.uniform(0.4, 0.7)), d.em / 2)
    text = passages.items(d, width - wide - 2 * d.em)
    if d.random.chance(0.5):
        return picture.put(text, wide + 2 * d.em, 0)
    return text.put(picture, width - wide, 0)


def illustrated_points(d: Design, width: float) -> Galley:
    """Texts, each beside an icon, in which the reader may find a word."""
    random, galley = d.random, Galley()
    side, headed = min(width / 4, d.em * random.uniform(3, 8)), random.chance(0.7)
    for _ in range(random.randint(2, 5)):
        text, icon = Galley(), figure(d, side, side, is_icon=True)
        if headed:
            text.add(passages.heading(d, width - side - d.em, 1))
        text.add(Galley.of("text", d.text(random.paragraph(1, 2), width - side - d.em)), d.em / 3)
        galley.add(icon.put(text, side + d.em, 0), d.em * random.uniform(1, 3))
    return galley


def panels(d: Design, width: float) -> Galley:
    """Pictures with their titles or captions, or headings with their texts."""
    random, galley = d.random, Galley()
    count = random.randint(2, max(2, min(4, int(width / d.em / 12))))
    gap = d.em * random.uniform(0.4, random.choice((1, 4)))
    wide, high = (width + gap) / count - gap, d.em * random.uniform(5, 18)
    sort = random.choice(("captioned", "captioned", "titled", "titled", "card", "card", "card"))
    layers, space = random.choice((1, 1, 2)), d.em * random.uniform(0.2, 2.5)
    pictured, listed, framed = random.chance(0.3), random.chance(0.25), random.chance(0.2)
    style = d.vary(random.choice((d.body, d.small)), 0, 0, 0.1)
    style = replace(style, contrast=style.contrast * random.choice((1, 1, 0.6)))
    for number in range(count):
        panel = Galley()
        if sort == "titled":
            panel.add(passages.exhibit_title(d, wide))
            if pictured:
                panel.add(
                    Galley.of(("text", "caption"), d.text(random.label(4, 12), wide, d.small))
                )
            panel.add(figure(d, wide, high), space)
        elif sort == "captioned":
            text = f"({'abcd'[number]}) {random.paragraph(1, 1)}"
            lettered = Galley.of(("caption", "text"), d.text(text, wide, d.caption))
            numbered = count == 2 and random.chance(0.6)
            panel.add(figure(d, wide, high))
            panel.add(passages.caption(d, wide, "figure") if numbered else lettered, d.em)
        else:
            if pictured:
                panel.add(figure(d, wide, high / 2))
            for level in range(2 - layers, 2):
                panel.add(passages.heading(d, wide, level), d.em)
            text = random.choice((random.label(2, 9), random.paragraph(1, 2)))
            words = Galley.of("text", d.text(text, wide, style))
            panel.add(passages.items(d, wide) if listed and wide > 12 * d.em else words, space)
        if framed and gap > d.em:
            panel.frame(-d.em / 3, -d.em / 3, wide + d.em / 3, panel.height + d.em / 3)
        galley.put(panel, number * (wide + gap), 0)
    return galley
