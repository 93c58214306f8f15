"""Whole pages of reports, papers, books and magazines."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from export.synthetic.layouts import passages
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.exams import questions
from export.synthetic.layouts.figures import figure
from export.synthetic.layouts.furniture import add_furniture
from export.synthetic.layouts.galley import Galley, GalleyRun, Part, Size, set_line, wrap
from export.synthetic.layouts.slides import illustrated_points, panels
from export.synthetic.layouts.tables import PublishedTable, glossary, table, typeset_published
from export.synthetic.layouts.wording import Babbler

Element = Callable[[Design, float], Galley]


def compose_page(random: Babbler, published: Sequence[PublishedTable]) -> tuple[Galley, Size]:
    size = random.choices(
        ((595, 842), (612, 792), (440, 660), (842, 595), (720, 405)), (8, 8, 3, 1.5, 0.5)
    )[0]
    d = Design(random, random.uniform(7, 12))
    left, right = (size[0] * random.uniform(0.05, 0.16) for _ in "lr")
    top, foot = (size[1] * random.uniform(0.06, 0.14) for _ in "tf")
    letterhead = random.chance(0.11)
    top += d.em * random.uniform(2, 6) * letterhead
    width, height = size[0] - left - right, size[1] - top - foot
    composer = _Composer(d, published)
    notes = (
        passages.footnotes(d, width / random.choice((1, 1, 2.1)))
        if random.chance(0.22)
        else Galley()
    )
    notes.cut(height / 2)
    room = (height - notes.height - 1.5 * d.em * bool(notes.parts)) * min(
        1, random.uniform(0.25, 6)
    )
    body = (
        composer.fill_cover(width, height)
        if random.chance(0.02)
        else composer.fill_area(width, room)
    )
    if not body.runs:
        return compose_page(random, published)
    if random.chance(0.04):
        _number_lines(d, body)
    elif random.chance(0.03):  # writing paper
        body.rulings += [(0, y + 1, width, y + 1) for y in {round(run.bottom) for run in body.runs}]
    if random.chance(0.1):  # a clipping
        margin = d.em * random.uniform(0.5, 5)
        body.cut(max(body.runs[0].bottom, d.pitch * random.uniform(3, 25)))
        return Galley().put(body, margin, margin), (width + 2 * margin, body.height + 2 * margin)
    page = Galley().put(body, left, top).put(notes, left, top + height - notes.height)
    add_furniture(d, page, size, (left, top, left + width, top + height), letterhead)
    for _ in range(random.randint(1, 4) * random.chance(0.1)):  # specks and icons, read as text
        text, style = random.say("mark")[:2].strip(), d.body.scaled(random.uniform(0.6, 2.5))
        speck = set_line(text, style, left * random.random() / 2, size[1] * random.random())
        page.parts.append(Part(("header", "footer", "text", "figure"), [speck]))
    if random.chance(0.04):  # a background or a watermark
        x0, y0, x1, y1 = (side * (n + random.uniform(0, 0.3)) for n in (0, 0.7) for side in size)
        page.drawings.append((x0, y0, x1, y1))
    return page, size


def compose_spread(random: Babbler, published: Sequence[PublishedTable]) -> tuple[Galley, Size]:
    """Two pages of an open book, which are set alike."""
    d, size = Design(random, random.uniform(8, 11)), (420.0, 630.0)
    left, top = size[0] * random.uniform(0.08, 0.16), size[1] * random.uniform(0.07, 0.13)
    composer, spread = _Composer(d, published), Galley()
    for x in (0, size[0]):
        column = composer.fill_column(size[0] - 2 * left, size[1] - 2 * top, resumed=True)
        page = Galley().put(column, left, top)
        add_furniture(d, page, size, (left, top, size[0] - left, size[1] - top))
        spread.put(page, x, 0)
    return spread, (2 * size[0], size[1])


def _number_lines(d: Design, body: Galley) -> None:
    step, start, x = (
        d.random.choice((1, 1, 5)),
        d.random.choice((1, 1, 140)),
        -d.em * d.random.uniform(0.7, 3),
    )
    levels = sorted({round(run.y) for run in body.runs if run.x < 4 * d.em})
    style = d.random.choice((d.small, d.body))
    numbers = [
        set_line(str(n), style, x, y, 1) for n, y in enumerate(levels, start) if not n % step
    ]
    body.parts += [Part(("header",), numbers)] * bool(numbers)


class _Composer:
    def __init__(self, d: Design, published: Sequence[PublishedTable]) -> None:
        self.d, self.random, self.published = d, d.random, published
        # Each page has its own appetite, so that some are all tables and others all lists.
        usual: dict[Element, float] = {
            passages.paragraph: 12,
            passages.items: 2.2,
            passages.quotation: 0.4,
            passages.formula: 0.7,
            passages.references: 0.3,
            passages.listing: 0.2,
            passages.contents: 0.15,
            passages.entries: 0.25,
            passages.index: 0.02,
            questions: 0.2,
            illustrated_points: 0.15,
            self._set_figure: 1.3,
            self._set_table: 1.7,
            self._set_wrapped: 0.3,
            self._set_box: 0.25,
        }
        self.elements = list(usual)
        self.weights = [
            w * self.random.choice((0, 0, 1, 1, 1, 1, 1, 1, 5, 5, 25)) + 0.01
            for w in usual.values()
        ]
        self.weights[0] = self.random.choice((2, 10, 20, 30))
        if self.random.chance(0.08):  # a page of one thing
            sole = self.random.choice((questions, passages.contents, passages.index))
            self.weights[self.elements.index(sole)] = 150
        self.headed = self.random.choice((0.03, 0.2, 0.3, 0.6))
        self.side = self.random.uniform(0.18, 0.33)
        self.gutter = d.em * self.random.choice(
            [
                self.random.uniform(*ems)
                for ems in ((0.45, 1.5), (1, 2.5), (1, 2.5), (2, 4), (3, 10))
            ]
        )

    def fill_cover(self, width: float, height: float) -> Galley:
        galley = Galley(height * self.random.uniform(0, 0.3))
        for _ in range(self.random.randint(1, 2)):
            galley.add(passages.title(self.d, width), height * self.random.uniform(0.03, 0.2))
        lines = [self.random.say(slot) for slot in ("Title", "name", "date")]
        return galley.add(self.d.stack(lines, self.d.body, width, "centre"), height / 6).cut(height)

    def fill_area(self, width: float, height: float, nested: bool = False) -> Galley:
        """Bands, one under the other."""
        d, random, galley = self.d, self.random, Galley()
        most = max(1, int((width + self.gutter) / (10 * d.em + self.gutter)))
        columns = min(most, random.choices((1, 2, 3, 4), (10, 8, 2.5, 0.6))[0])
        columns = min(most, 2) if nested else columns
        sided = width > 32 * d.em and random.chance(0.09)
        fresh = nested or random.chance(0.25)
        if fresh:
            galley.add(passages.title(d, width))
            if not nested and random.chance(0.4):
                galley.add(passages.quotation(d, width), d.em * random.uniform(1, 2.5))
        while (room := height - galley.height - 2.5 * d.em) > 3 * d.pitch:
            space, luck = d.em * random.uniform(1.2, 3), random.random()
            if luck < 0.2 * (columns > 1):
                band = random.choice((self._set_figure, self._set_table))(d, width)
            elif luck > 0.9 and width > 30 * d.em:
                band = panels(d, width)
            elif sided:
                band, space = self._fill_beside_heading(width), space
            else:
                last = columns == 1 or random.chance(0.75)
                tall = room if last else room * random.uniform(0.25, 0.6)
                band = self._fill_columns(width, tall, columns, fresh, nested, closed=not last)
                if last:
                    return galley.add(band, space).cut(height)
                if random.chance(0.3):
                    band.rulings.append((0, band.height + d.em, width, band.height + d.em))
                if fresh := random.chance(0.7):
                    band.add(passages.heading(d, width, 0), d.em * random.uniform(1.5, 3.5))
                    columns = random.choice((columns, columns, 1, min(most, 3)))
                else:
                    band.add(random.choice((self._set_figure, self._set_table))(d, width), space)
            if band.height < room or not galley.parts:
                galley.add(band, space)
            elif sided:
                break
        return galley.cut(height)

    def _fill_columns(
        self, width: float, height: float, count: int, fresh: bool, nested: bool, closed: bool
    ) -> Galley:
        random, galley, x = self.random, Galley(), 0.0
        shares = [1.0] * count
        if (
            uneven := count == 2
            and width - self.gutter > 34 * self.d.em
            and not nested
            and random.chance(0.22)
        ):
            shares[random.randrange(2)] = random.uniform(1.5, 2.3)
        if count == 2 and not uneven and height > 25 * self.d.em and random.chance(0.06):
            return self._fill_round_picture(width, height)
        ruled, tabled = random.chance(0.1), random.chance(0.04)
        for number, share in enumerate(shares):
            wide = (width - (count - 1) * self.gutter) * share / sum(shares)
            ends = number == count - 1
            tall = height * (random.uniform(0.4, 1) if random.chance(0.3 * (ends or uneven)) else 1)
            drop = self.d.em * random.uniform(0, 8) * random.chance(0.1)
            if share > 1 and random.chance(0.35):
                column = self.fill_area(wide, tall - drop, nested=True)
            else:
                resumed = not (uneven or (fresh and not number)) and random.chance(0.65)
                column = self.fill_column(wide, tall - drop, resumed)
                if tabled and count > 1 and wide > 14 * self.d.em:  # tables that stand side by side
                    floated = self._set_table(self.d, wide)
                    column = floated.add(column, 1.5 * self.d.em).cut(tall - drop)
            if ends and closed and column.runs:
                column.runs[-1].text += "."
            galley.put(column, x, drop)
            x += wide + self.gutter
            if ruled and not ends:
                galley.rulings.append((x - self.gutter / 2, 0, x - self.gutter / 2, height))
        return galley

    def _fill_round_picture(self, width: float, height: float) -> Galley:
        """Two columns, whose lines are shortened by a picture that stands between them."""
        d, random, galley = self.d, self.random, Galley()
        wide, side = (width - self.gutter) / 2, width * random.uniform(0.25, 0.38)
        top = height * random.uniform(0, 0.4)
        picture = figure(d, width - 2 * side - 2 * d.em, height * random.uniform(0.25, 0.45))
        if random.chance(0.5):
            picture.add(passages.caption(d, width - 2 * side - 2 * d.em, "figure"), d.em)
        foot = top + picture.height
        for x, (low, high) in ((0, (0, side)), (width - wide, (width - side, width))):
            column = Galley()
            while column.height < height:
                column.add(passages.paragraph(d, wide, resumed=not column.parts), d.space)
            column = Galley().put(column.cut(height), x, 0)
            for part in column.parts:
                for run in (run for run in part.runs if top - 2 * d.em < run.y < foot + d.em):
                    start, end = max(run.x, low), min(run.x + run.width, high)
                    kept = max(0, round(len(run.text) * (end - start) / run.width))
                    run.text, run.x, run.width = run.text[:kept].strip(), start, end - start
                part.runs = [run for run in part.runs if run.text]
            column.parts = [part for part in column.parts if part.runs]
            galley.put(column, 0, 0)
            if not x:
                galley.put(picture, side + d.em, top)
        return galley

    def fill_column(self, width: float, height: float, resumed: bool) -> Galley:
        d, random, galley = self.d, self.random, Galley()
        if resumed:
            if random.chance(0.12):
                galley.add(self._set_figure(d, width))
            galley.add(passages.paragraph(d, width, resumed=True), 1.5 * d.em)
        after = d.space
        while galley.height < height - d.pitch:
            element = random.choices(self.elements, self.weights)[0]
            if width < 14 * d.em and element not in self.elements[:2]:
                element = passages.paragraph
            plain = element in self.elements[:2]
            space = d.space if plain else max(d.space, d.em * random.uniform(0.4, 1.8))
            if (
                random.chance(self.headed + 0.2 * (not galley.parts))
                and galley.height < height - 5 * d.pitch
            ):
                for level in sorted(random.sample(range(3), random.choice((1, 1, 1, 1, 2)))):
                    above = max(after, d.space + d.em * random.uniform(0.1, 1.5))
                    galley.add(passages.heading(d, width, level), above)
                space, after = (
                    d.em * random.choice((0, 0.3, 0.6, 1.1)) + 0.5 * d.em * (not plain),
                    0,
                )
            made = element(d, width)
            if made.drawings and galley.height + made.height > height:
                made = passages.paragraph(d, width)
            galley.add(made, max(space, after) + d.em * random.uniform(1, 5) * random.chance(0.03))
            after = d.space if plain else max(d.space, d.em * random.uniform(0.5, 2))
        return galley.cut(height)

    def _fill_beside_heading(self, width: float) -> Galley:
        d, side = self.d, width * self.side
        runs = wrap(self.random, self.random.label(1, 6), d.headings[2][0], side - d.em)
        galley, text = Galley.of("heading", runs), Galley()
        for _ in range(self.random.randint(1, 2)):
            text.add(self.random.choices(self.elements[:2], (5, 1))[0](d, width - side), d.space)
        return galley.put(text, side, 0)

    def _label(self, exhibit: Galley, width: float, is_table: bool) -> Galley:
        d, random = self.d, self.random
        space = d.em * random.uniform(0.3, 1.4)
        space *= random.choice((0.3, 1, 1))
        if random.chance(0.25):  # a title with no number
            exhibit = passages.exhibit_title(d, width, is_table).add(exhibit, space / 2)
        elif random.chance(0.75):
            caption = passages.caption(d, width, "table" if is_table else "figure")
            above = random.chance(0.8 if is_table else 0.25)
            exhibit = caption.add(exhibit, space) if above else exhibit.add(caption, space)
        return exhibit.add(passages.note(d, width), space * 0.7) if random.chance(0.3) else exhibit

    def _set_figure(self, d: Design, width: float) -> Galley:
        wide = width * self.random.choice((1, self.random.uniform(0.55, 1)))
        high = min(26 * d.em, max(7 * d.em, wide * self.random.uniform(0.3, 0.8)))
        if wide < width - 10 * d.em and self.random.chance(0.3):
            beside = passages.caption(d, width - wide - d.em, "figure")
            return figure(d, wide, high).put(beside, wide + d.em, 0)
        return self._label(Galley().put(figure(d, wide, high), (width - wide) / 2, 0), width, False)

    def _set_table(self, d: Design, width: float) -> Galley:
        real = self.published and self.random.chance(0.4)
        made = typeset_published(d, self.random.choice(self.published), width) if real else None
        make = glossary if self.random.chance(0.12) else table
        return self._label(made or make(d, width), width, True)

    def _set_wrapped(self, d: Design, width: float) -> Galley:
        """A paragraph round a picture or a drop capital."""
        random = self.random
        if width < 25 * d.em or random.chance(0.3):
            rows = random.randint(2, 4)
            initial = set_line(random.say("letter"), replace(d.body.scaled(rows * 1.15), leading=1))
            inset = (rows, initial.width + d.em / 4, 0.0)
            runs = wrap(random, random.paragraph(2, 4)[1:], d.body, width, d.align, 0, inset)
            return Galley.of("text", [initial, *runs])
        rows, side, on_left = (
            random.randint(5, 12),
            width * random.uniform(0.3, 0.5),
            random.chance(0.5),
        )
        inset = (rows + 1, side + d.em, 0) if on_left else (rows + 1, 0, side + d.em)
        text: list[GalleyRun] = wrap(
            random, random.paragraph(3, 8), d.body, width, d.align, 0, inset
        )
        picture = Galley().put(figure(d, side, rows * d.pitch), 0 if on_left else width - side, 0)
        first, second = (picture, Galley.of("text", text))[:: 1 if on_left else -1]
        return first.put(second, 0, 0)

    def _set_box(self, d: Design, width: float) -> Galley:
        random, inner = self.random, Galley()
        if random.chance(0.7):
            inner.add(passages.heading(d, width - 2 * d.em, 1))
        inner.add(random.choice(self.elements[:2])(d, width - 2 * d.em), d.em / 2)
        galley, shade = Galley().put(inner, d.em, d.em), d.body.shaded(random)
        galley.height += d.em
        if random.chance(0.6):
            galley.frame(0, 0, width, galley.height)
        elif random.chance(0.5):
            galley.drawings.append((0, 0, width, galley.height))
        for run in galley.runs if random.chance(0.6) else ():
            run.style = replace(run.style, paper=shade.paper, colour=shade.colour)
        return galley
