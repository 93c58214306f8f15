"""The parts of a made-up form that are set in cells, and whole forms."""

from collections.abc import Callable

from export.training.forms import blanks
from export.training.forms.author import FormAuthor
from export.training.forms.blanks import Asker, Blanks, Question, Span, divide
from export.training.forms.sheet import Entity, Sheet

Section = Callable[[Sheet, Span], object]

_IN_PANELS: list[Section] = [Blanks, Blanks, Blanks, blanks.set_prose]
_MARGIN = 0.25  # between a cell's border and its text


def _fill_cell(
    sheet: Sheet, rows: list[str], span: Span, height: float, entity: Entity, align: float
) -> None:
    """In the middle of the cell's height, or for a value now and then at its top."""
    author, inner = sheet.author, (span[0] + _MARGIN, span[1] - _MARGIN)
    slack = max(0, height - len(rows) * sheet.leading)
    share = author.choice([0.5, 0.5, author.random()]) if entity.key else 0.5
    y = sheet.y + share * slack + sheet.leading / 2
    room = inner[1] - inner[0] - sheet.measure(rows[0], entity.size)
    short = len(rows) == 1 and 1 < len(rows[0]) < 5 and not rows[0].isascii()
    if short and not entity.key and room > 0.5 and author.chance(0.4):  # 姓　名
        spread = min(room / (len(rows[0]) - 1), author.uniform(0.3, 2))
        sheet.put(
            rows[0], inner[0] + align * (room - spread * (len(rows[0]) - 1)), y, entity, spread
        )
    else:
        sheet.put_rows(rows, inner, y, entity, align)


def _set_side_heading(sheet: Sheet, span: Span, top: float) -> None:
    text = sheet.author.say("heading")[: 2 + int(sheet.y - top)]
    rows = sheet.wrap(text, span[1] - span[0] - 1)[: max(1, int((sheet.y - top) / sheet.leading))]
    sheet.put_rows(rows, span, (top + sheet.y - (len(rows) - 1) * sheet.leading) / 2, Entity(), 0.5)
    sheet.frame(span[0], top, span[1], sheet.y)


def set_cells(sheet: Sheet, span: Span) -> None:
    """Labels and values in cells side by side."""
    author, top, whole = sheet.author, sheet.y, span
    asker, padding = Asker(sheet, 0.12), author.uniform(0.3, 1.6)
    key_align = author.choice([0.5, 0.5, 0.5, 0] if author.chinese else [0, 0, 0, 0.5, 1])
    value_align = author.choice([0.5, 0, 0.1])
    key_width = author.uniform(3, 6.5) if author.chinese else author.uniform(6, 14)
    counts = [1, 2, 2, 2, 3, 3, 4] if author.chinese else [1, 1, 2, 2]
    if author.chance(0.25):  # a heading at the side, or a place for a photograph
        span = author.choice([(span[0] + author.uniform(2, 4), span[1]), (span[0], span[1] - 5)])
    columns = divide(sheet, span, author.choice(counts))
    for _ in range(author.randint(2, 8)):
        columns = columns if author.chance(0.4) else divide(sheet, span, author.choice(counts))
        cells = []
        for left, right in columns:
            middle = left + min(key_width * author.choice([1, 1, 1.3]), 0.55 * (right - left))
            question = _ask_to_fit(sheet, asker, right - middle)
            labels = sheet.wrap(question.label, middle - left - 2 * _MARGIN, question.key.size)
            values = sheet.wrap(question.answer, right - middle - 2 * _MARGIN, question.value.size)
            cells.append((labels, (left, middle), question.key, key_align))
            cells.append((values[:5], (middle, right), question.value, value_align))
        height = max(len(rows) for rows, *_ in cells) * sheet.leading + padding
        for rows, place, entity, align in cells:
            _fill_cell(sheet, rows, place, height, entity, align)
            sheet.frame(place[0], sheet.y, place[1], sheet.y + height)
        sheet.y += height
    if span != whole:
        _set_side_heading(
            sheet, (whole[0], span[0]) if span[0] > whole[0] else (span[1], whole[1]), top
        )


def _ask_to_fit(sheet: Sheet, asker: Asker, width: float) -> Question:
    questions = (asker.ask() for _ in range(4))
    fitting = (one for one in questions if sheet.measure(one.answer) < 1.3 * width)
    return next(fitting, None) or asker.ask("count", 0)


def set_tall_cell(sheet: Sheet, span: Span) -> None:
    """A statement or an opinion, often with a place to sign under it."""
    author, top = sheet.author, sheet.y
    kind = author.choice(["sentence", "opinion"]) if author.chinese else "sentence"
    question, beside = Asker(sheet, 0.3).ask(kind, 0), author.chance(0.65)
    left = span[0] + beside * (author.uniform(1.6, 6) if author.chinese else author.uniform(6, 10))
    sheet.y += 0.8
    if not beside:
        sheet.put(question.label, left + _MARGIN, sheet.y, question.key)
        sheet.y += sheet.leading
    rows = sheet.wrap(question.answer, span[1] - left - 4, question.value.size)
    place, y = (left + author.uniform(0.3, 3), span[1]), sheet.y + author.choice([0, 0, 1, 2])
    last = sheet.put_rows(rows, place, y, question.value, author.choice([0, 0, 0.4]))
    sheet.y = last + author.uniform(1, 3)
    if author.chance(0.6):
        signer, x = Asker(sheet, 0.9), author.uniform(left + 1, max(left + 1, span[1] - 14))
        for asked, share in (signer.ask("person", 0), 0.9), (signer.ask("date", 0), 0.3):
            if author.chance(share):
                end = sheet.put(asked.label, x, sheet.y, asked.key)
                sheet.put(asked.answer, end + author.uniform(0.1, 1.5), sheet.y, asked.value)
            else:
                sheet.put(
                    author.say(author.choice(["date", "date", "hint"])), x + 2, sheet.y, Entity()
                )
            sheet.y += author.uniform(1.1, 2)
    if beside:
        labels = sheet.wrap(question.label, left - span[0] - 2 * _MARGIN, question.key.size)
        height = max(sheet.y - top, len(labels) * sheet.leading + 0.4)
        sheet.y = top
        _fill_cell(sheet, labels, (span[0], left), height, question.key, 0.5)
        sheet.y += height
        sheet.border(left, top, sheet.y)
    sheet.frame(span[0], top, span[1], sheet.y)


def set_stacked(sheet: Sheet, span: Span) -> None:
    """Each label over its value, in one cell, over a box or a rule, or with nothing round them."""
    author, asker = sheet.author, Asker(sheet, 0.35)
    ruling = author.choice(["cell", "cell", "cell", "row", "box", "blank", "none", "none"])
    indent, drop = author.choice([0, 0, 0.1, 0.4]) * (ruling != "none"), author.uniform(0, 0.6)
    for _ in range(author.randint(1, 5)):
        columns, bottom = divide(sheet, span, author.randint(1, 4), 0.5), sheet.y
        for left, right in columns:
            question, inner = _ask_to_fit(sheet, asker, right - left), (left + _MARGIN, right - 1)
            labels = sheet.wrap(question.label, right - left - 1, question.key.size)
            y = sheet.put_rows(labels, inner, sheet.y + 0.6, question.key) + 1.05 + drop
            rows = sheet.wrap(question.answer, right - left - 1, question.value.size)[:3]
            last = sheet.put_rows(rows, inner, y, question.value, indent)
            if ruling == "box":
                sheet.frame(left, y - 0.6, right - 0.7, last + 0.7)
            elif ruling == "blank":
                sheet.rule(left, right - 1, last + 0.55)
            bottom = max(bottom, last + 0.7)
        for left, right in columns if ruling == "cell" else ():
            sheet.frame(left, sheet.y, right, bottom)
        if ruling == "row":
            sheet.rule(*span, bottom)
        sheet.y = bottom + (ruling not in ("cell", "row")) * author.uniform(0.4, 1.2)


def set_table(sheet: Sheet, span: Span) -> None:
    """Headings label the values of a single row. With more rows it is a table, and has no pairs."""
    author, asker = sheet.author, Asker(sheet, 0.03)
    columns = divide(sheet, span, author.randint(3, 6 if author.chinese else 8), 0.4)
    filled, ruled = (
        author.choice([0, 1, 1, 2, 2, 3, 4, 7]),
        author.chance(0.9 if author.chinese else 0.6),
    )
    kinds = [author.choice([author.choose_kind(), "count", "money"]) for _ in columns]
    kinds = [author.choose_kind() for _ in columns] if author.chinese else kinds
    questions = [asker.ask(kind, 0) for kind in kinds]
    align, padding = author.choice([0, 0.5, 0.5, 1]), author.uniform(0.1 + 0.2 * ruled, 1)
    stub = filled > 1 and author.chance(0.3)
    for row in range(1 + max(filled, author.randint(1, 4) * ruled)):
        cells = []
        for number, (question, kind, place) in enumerate(
            zip(questions, kinds, columns, strict=True)
        ):
            text = author.write_value(kind) * (row <= filled and author.chance(0.92))
            text = author.write_label("thing") if stub and not number else text
            text, entity = (text, question.value) if row else (question.label, question.key)
            rows = sheet.wrap(text, place[1] - place[0] - 2 * _MARGIN)[:2]
            cells.append((rows, place, entity if filled < 2 else Entity(size=entity.size)))
        height = max(len(rows) for rows, *_ in cells) * sheet.leading + padding
        for rows, place, entity in cells:
            _fill_cell(sheet, rows, place, height, entity, align)
            if ruled:
                sheet.frame(place[0], sheet.y, place[1], sheet.y + height)
        sheet.y += height
        if not (ruled or row) and author.chance(0.6):
            sheet.rule(*span, sheet.y)


def set_panels(sheet: Sheet, span: Span) -> None:
    """Blanks in a frame, or two parts that stand side by side and have nothing in common."""
    author, top, bottom = sheet.author, sheet.y, sheet.y
    panels = divide(sheet, span, author.randint(1, 2), 0.2)
    for left, right in panels:
        sheet.y = top + author.uniform(0.7, 1.5)
        if author.chance(0.4):
            blanks.set_heading(sheet, (left + 0.4, right - 0.4))
        author.choice(_IN_PANELS)(sheet, (left + 0.4, right - 0.4))
        bottom = max(bottom, sheet.y)
    for left, right in panels if author.chance(0.6) else ():
        sheet.frame(left, top, right, bottom)
    sheet.y = bottom


# How often each kind of section comes in English forms, in Chinese ones, and in other documents.
_SECTIONS: dict[Section, tuple[float, float, float]] = {
    Blanks: (13, 4, 1),
    set_panels: (2, 1.5, 0.2),
    set_cells: (1.5, 8, 0),
    set_tall_cell: (0.3, 3, 0),
    set_stacked: (3, 0.7, 0),
    set_table: (2, 2, 2),
    blanks.set_marks: (1.5, 0.3, 0),
    blanks.set_captions: (1, 0.2, 0),
    blanks.set_essay: (2, 0.7, 0),
    blanks.set_gapped_sentence: (0.7, 0.5, 0),
    blanks.set_prose: (2, 1.5, 8),
    blanks.set_lists: (0.6, 0.1, 0.5),
    blanks.set_asides: (0.7, 0.4, 2),
}
_GRIDS = (set_cells, set_tall_cell, set_table)


def write_form(seed: int) -> Sheet:
    author = FormAuthor(seed)
    sheet = Sheet(author)
    span, style = (2.0, 2 + sheet.width), 2 if author.chance(0.08) else author.chinese
    if author.chance(0.5):
        blanks.set_asides(sheet, span)
    if author.chance(0.8):
        blanks.set_heading(sheet, span, "title")
    weights = [shares[style] for shares in _SECTIONS.values()]
    sections = author.choices(list(_SECTIONS), weights, k=author.randint(1, 6))
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        section(sheet, span)
        if not (section in _GRIDS and following in _GRIDS and author.chance(0.8)):
            sheet.y += author.uniform(0.7, 2)
            if author.chance(0.3):
                blanks.set_heading(sheet, span)
    blanks.set_asides(sheet, span)
    return sheet
