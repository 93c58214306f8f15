"""The parts of a made-up form that have no grid: blanks to fill in, and text that asks nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from appliance.forms.network import Role
from appliance.marks.checkboxes import EMPTY, TICKED
from export.training.forms.sheet import Entity, Sheet

Span = tuple[float, float]

_CASES: list[Callable[[str], str]] = [str, str.upper]


@dataclass(frozen=True)
class Question:
    label: str
    answer: str  # empty where it is left blank
    key: Entity
    value: Entity


class Asker:
    """The questions of one section, which share their sizes and punctuation."""

    def __init__(self, sheet: Sheet, colons: float) -> None:
        self._author = author = sheet.author
        self.colons = author.chance(colons)
        self._colon = "：" if author.chinese else author.choice([":"] * 7 + [" :"])
        self._key_size = author.choice([1, 1, 1, author.uniform(0.7, 1.1)])
        self._value_size = author.choice([1, 1, author.uniform(0.85, 1.4)])
        self._filled = author.choice([1, 1, 1, 0.9, 0.8, 0.6, 0.3])
        self._kind = author.choose_kind() if author.chance(0.15) else None

    def ask(self, kind: str | None = None, options: float = 0.05) -> Question:
        author = self._author
        kind = kind or self._kind or author.choose_kind()
        label = author.write_label(kind)
        answer = author.write_value(kind) if author.chance(self._filled) else ""
        if author.chance(0.5 if kind in ("answer", "sex") and options else options):
            answer = self._offer_options()
        if author.chance(0.05):
            label += " " * (not author.chinese) + author.say("hint")
        if author.chance(0.93 if self.colons else 0.04) and label[-1] not in "?？#":
            label += self._colon
        key = Entity(Role.KEY, self._key_size)
        return Question(label, answer, key, Entity(Role.VALUE, self._value_size, key))

    def _offer_options(self) -> str:
        author = self._author
        form, gap = author.choice(["{0} {1}"] * 3 + ["{1} {0}"]), " " * author.randint(1, 6)
        options = author.say("options").split(";")
        return gap.join(form.format(author.choice([EMPTY, TICKED]), option) for option in options)


def divide(sheet: Sheet, span: Span, count: int, unevenness: float = 0.3) -> list[Span]:
    shares = [sheet.author.uniform(1 - unevenness, 1 + unevenness) for _ in range(count)]
    edges = [
        span[0] + (span[1] - span[0]) * sum(shares[:n]) / sum(shares) for n in range(count + 1)
    ]
    return list(pairwise(edges))


class Blanks:
    """Labels with their values beside them, in columns or running on."""

    def __init__(self, sheet: Sheet, span: Span, rows: int | None = None) -> None:
        self._sheet, author = sheet, sheet.author
        self._ruling = author.choice(["none"] * 4 + ["blank"] * 6 + ["row", "box", "label"])
        self._asker = Asker(sheet, 0.8 if self._ruling in ("none", "label") else 0.55)
        self._tab = author.choice([0, 0, author.uniform(0.2, 0.5), author.uniform(0.3, 0.8)])
        self._flush_right, self._numbered = author.chance(0.1), author.chance(0.15)
        self._indent = author.choice([0, 0.1, 0.1, 0.5, 1 if self._tab else 0])
        self._drift = author.choice([0, 0.05, 0.2])
        pitch = sheet.leading + author.choice([0, 0.2, 0.5, 1, 1.5])
        counts = [1, 1, 1, 2, 2, 2, 3, 4][: 3 + int((span[1] - span[0]) / 10)]
        columns, regular = divide(sheet, span, author.choice(counts)), author.chance(0.6)
        runs_on = not self._tab and author.chance(0.3)
        for _ in range(rows or author.randint(1, 8)):
            columns = columns if regular else divide(sheet, span, author.choice(counts))
            bottom, x = sheet.y, span[0]
            for left, right in columns:
                if right - max(x, left) > 5 and (len(columns) == 1 or author.chance(0.92)):
                    x, y = self._set_blank(x if runs_on else max(x, left), right - 0.5, runs_on)
                    bottom = max(bottom, y)
            if self._ruling == "row":
                sheet.rule(*span, bottom + min(0.7, pitch / 2))
            sheet.y = bottom + pitch

    def _set_blank(self, left: float, right: float, runs_on: bool) -> tuple[float, float]:
        """Gives where it ends, and the middle of its last row."""
        sheet, author, question = self._sheet, self._sheet.author, self._asker.ask()
        if self._numbered:
            left = sheet.put(author.say("numbering"), left, sheet.y, Entity()) + 0.5
        tab = left + self._tab * (right - left)
        labels = sheet.wrap(question.label, max(4.5, (self._tab or 0.7) * (right - left)))
        last = sheet.put_rows(labels, (left, tab), sheet.y, question.key, self._flush_right)
        end = left + max(sheet.measure(row, question.key.size) for row in labels)
        if self._ruling == "label":
            sheet.rule(left, end, last + 0.45)
        start = max(tab, end) + author.uniform(0.15, 0.6)
        y = last if self._ruling == "blank" or author.chance(0.5) else sheet.y
        if right - start < 1.5:
            return start, last
        rows = sheet.wrap(question.answer, max(7, right - start - 0.5), question.value.size)[:4]
        width = max(sheet.measure(row, question.value.size) for row in rows)
        if runs_on or author.chance(0.3):
            right = min(right, start + max(width, 2) + author.uniform(0.2, 1 if runs_on else 5))
        indent = (
            self._indent * (self._ruling != "none" or self._indent == 1) * author.uniform(0.7, 1)
        )
        level = y - abs(author.gauss(0, self._drift))
        if (
            self._ruling == "box"
            and len(question.answer) < (right - start) / 1.2
            and author.chance(0.4)
        ):
            self._set_comb(question, start, right, y)
        else:
            sheet.put_rows(rows, (start + 0.1, right), level, question.value, indent)
        bottom = y + (len(rows) - 1) * sheet.leading
        if self._ruling == "blank" and EMPTY not in question.answer:
            for number in range(len(rows)):
                sheet.rule(start, right, y + number * sheet.leading + author.uniform(0.35, 0.6))
        elif self._ruling == "box":
            sheet.frame(start, y - 0.65, right, bottom + 0.65)
        right = max(right, start + width)
        if question.answer[-1:].isdigit() and author.chance(0.15):
            right = sheet.put(author.say("unit"), right + 0.3, y, question.value)
        elif author.chance(0.03):
            right = sheet.put(author.say("hint"), right + 0.5, y, Entity())
        return right + author.uniform(0.3, 1.2), max(last, bottom)

    def _set_comb(self, question: Question, start: float, end: float, y: float) -> None:
        for number in range(int((end - start) / 1.2)):
            self._sheet.border(start + 1.2 * number, y - 0.7, y + 0.7)
            character = question.answer[number : number + 1]
            self._sheet.put(character, start + 1.2 * number + 0.3, y, question.value)


def set_marks(sheet: Sheet, span: Span) -> None:
    """Options with a short blank for an X, or with a checkbox and no question."""
    author = sheet.author
    columns, before = divide(sheet, span, author.randint(1, 4), 0.1), author.chance(0.3)
    boxed, length, asker = author.chance(0.4), author.uniform(2, 4), Asker(sheet, 0.2)
    for _ in range(author.randint(1, 4)):
        for left, _ in columns:
            question = asker.ask("thing", 0)
            label = author.choice([question.label, author.say("options").split(";")[0]])[:22]
            if boxed:
                sheet.put(f"{author.choice([EMPTY, TICKED])} {label}", left, sheet.y, Entity())
                continue
            end = sheet.put(label, left + before * (length + 0.3), sheet.y, question.key)
            start = left if before else end + 0.3
            sheet.rule(start, start + length, sheet.y + 0.45)
            if author.chance(0.4):
                sheet.put(author.choice("XXx"), start + 0.4 * length, sheet.y, question.value)
        sheet.y += sheet.leading + 0.4


def set_captions(sheet: Sheet, span: Span) -> None:
    """Values on a rule, with their labels under it."""
    author, asker = sheet.author, Asker(sheet, 0.05)
    align = author.choice([0, 0, 0.5])
    for _ in range(author.randint(1, 3)):
        for left, right in divide(sheet, span, author.randint(1, 3)):
            question = asker.ask(author.choice(["person", "date", None]), 0)
            rows = sheet.wrap(question.answer, right - left - 2, question.value.size)[:1]
            sheet.put_rows(rows, (left + 0.3, right - 1), sheet.y + 0.4, question.value, align)
            sheet.rule(left, right - author.choice([0, 1, 2]), sheet.y + 1)
            labels = sheet.wrap(question.label, right - left - 1)[:1]
            sheet.put_rows(labels, (left, right - 1), sheet.y + 1.6, question.key, align)
        sheet.y += author.uniform(3, 4.5)


def set_essay(sheet: Sheet, span: Span) -> None:
    """A label, and some rows of text under it or running on from it."""
    author, question = sheet.author, Asker(sheet, 0.8).ask("sentence", 0)
    end = sheet.put(question.label, span[0], sheet.y, question.key)
    left, ruled = span[0] + author.choice([0, 0, 1, 3]), author.chance(0.5)
    rows = sheet.wrap(question.answer, span[1] - left, question.value.size)
    if author.chance(0.4) and span[1] - end > 8:
        first, *rest = sheet.wrap(question.answer, span[1] - end - 1, question.value.size)
        sheet.put(first, end + 0.6, sheet.y, question.value)
        sheet.rule(end + 0.3, span[1] if ruled else end, sheet.y + 0.5)
        rows = sheet.wrap(" ".join(rest), span[1] - left, question.value.size)
    else:
        sheet.y += author.choice([0, 0.3, 1])
    for row in rows + [""] * author.randint(0, 2):
        sheet.y += sheet.leading + 0.2 * ruled
        sheet.put(row, left, sheet.y, question.value)
        sheet.rule(left, span[1] if ruled else left, sheet.y + 0.5)
    sheet.y += sheet.leading


def set_gapped_sentence(sheet: Sheet, span: Span) -> None:
    """The words before each blank are its label."""
    author, asker = sheet.author, Asker(sheet, 0)
    for _ in range(author.randint(1, 3)):
        x = span[0]
        while x < span[1] - 16:
            question = asker.ask(author.choice(["person", "count", "date", "money"]), 0)
            label = author.choice([author.say("lead_in"), question.label])
            start = sheet.put(label, x, sheet.y, question.key) + 0.2
            x = (
                max(start + 2, sheet.put(question.answer, start + 0.5, sheet.y, question.value))
                + 0.6
            )
            sheet.rule(start, x, sheet.y + 0.45)
            x = sheet.put(author.choice(["", author.say("unit") + ","]), x, sheet.y, Entity()) + 0.3
        sheet.y += sheet.leading + 0.5


def set_prose(sheet: Sheet, span: Span) -> None:
    author, top, bottom = sheet.author, sheet.y, sheet.y
    listed, size = author.chance(0.3), author.uniform(0.8, 1.05)
    for left, right in divide(sheet, span, author.choice([1, 1, 1, 2]), 0):
        y = top
        for _ in range(author.randint(1, 4 if listed else 2)):
            text = author.write_prose(author.randint(4, 16 if listed else 45))
            if author.chance(0.25):  # a colon in a sentence labels nothing
                text = f"{author.write_prose(author.randint(4, 14)).rstrip('.。')}: {text}"
            if listed:
                sheet.put(author.say("numbering"), left, y, Entity())
            rows = sheet.wrap(text, right - left - 2.5, size)
            y = sheet.put_rows(rows, (left + 1.6 * listed, right), y, Entity(size=size))
            y += sheet.leading + author.choice([0, 0.5])
        bottom = max(bottom, y)
    sheet.y = bottom


def set_lists(sheet: Sheet, span: Span) -> None:
    """Columns of names or things, as in a distribution list. None labels another."""
    author, case = sheet.author, sheet.author.choice(_CASES)
    rows = author.randint(2, 7)
    for column in divide(sheet, span, author.randint(2, 4)):
        texts = [case(author.say("listed")) for _ in range(rows - author.randint(0, 1))]
        sheet.put_rows(
            [sheet.wrap(x, column[1] - column[0] - 1)[0] for x in texts], column, sheet.y, Entity()
        )
    sheet.y += rows * sheet.leading


def set_heading(sheet: Sheet, span: Span, kind: str = "heading") -> None:
    author = sheet.author
    entity = Entity(size=author.uniform(1, 1.8 if kind == "title" else 1.2))
    text = author.choice(_CASES)(author.say(kind))
    text += ("：" if author.chinese else ":") * (kind == "heading" and author.chance(0.25))
    centred = author.chance(0.75 if kind == "title" else 0.25)
    left = (sum(span) - sheet.measure(text, entity.size)) / 2 if centred else span[0]
    end = sheet.put(text, left, sheet.y, entity)
    if author.chance(0.3):
        sheet.rule(*author.choice([span, (left, end)]), sheet.y + 0.55 * entity.size)
    sheet.y += entity.size + author.uniform(0.1, 1.2)


def set_asides(sheet: Sheet, span: Span) -> None:
    """A letterhead, a footer or a greeting."""
    author, rows = sheet.author, sheet.author.choice([1, 1, 2, 4])
    for number, third in enumerate(divide(sheet, span, 3, 0)):
        if author.chance(0.5):
            texts = [author.say("aside") for _ in range(author.randint(1, rows))]
            sheet.put_rows(texts, third, sheet.y, Entity(size=author.uniform(0.7, 1.2)), number / 2)
    sheet.y += rows * sheet.leading
