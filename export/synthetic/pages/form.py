"""Printed forms with boxes to tick: blank, or filled in as many ways as wanted."""

from appliance.document import Checkbox
from export.synthetic.canvas import A4, Canvas
from export.synthetic.flow import Flow
from export.synthetic.fonts import SANS, SERIF, TYPEWRITER, Font
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.writer import Writer

_MARGIN = 56
_ROW = 27  # points from one entry to the next
_VALUE_X = 175
_TICK_BOX = 10


class _ApplicationForm:
    """The printer's choices come from one writer and the applicant's from another."""

    def __init__(self, seed: int, language: Language, dpi: int, filling: int | None) -> None:
        self.printer = Writer("form", seed, language)
        self.applicant = Writer("filling", filling or 0, language)
        self.blank = filling is None
        self.canvas = Canvas(A4, dpi)
        self.font = Font(self.printer.choice(SANS + SERIF), self.printer.uniform(10, 11))
        self.boxed = self.printer.chance(0.5)
        ink = self.applicant.choice([(0, 0, 0), (24, 40, 130)])
        self.pen = Font(self.applicant.choice(TYPEWRITER + SANS), 11, colour=ink)
        self.fields: dict[str, str] = {}

    def entry(self, y: float) -> None:
        canvas, right = self.canvas, self.canvas.width - _MARGIN
        label, pattern = self.printer.template("form_entry").split("|")
        lines = [canvas.line(label + self.printer.colon.strip(), _MARGIN, y, self.font)]
        if self.boxed:
            canvas.frame(_VALUE_X, y - 5, right, y + 16)
        else:
            canvas.rule(_VALUE_X, y + 15, right, y + 15)
        if not self.blank:
            self.fields[label] = self.applicant.complete(pattern)
            x = _VALUE_X + self.applicant.uniform(5, 20)
            lines.append(canvas.line(self.fields[label], x, y, self.pen))
        canvas.add("text", lines, " ")

    def choice(self, y: float) -> None:
        canvas = self.canvas
        label, *options = self.printer.say("form_choice").split("|")
        ticked = None if self.blank else self.applicant.choice(options)
        lines = [canvas.line(label + self.printer.colon.strip(), _MARGIN, y, self.font)]
        checkboxes = []
        for position, option in enumerate(options):
            x = _VALUE_X + 105 * position
            square = (x, y, x + _TICK_BOX, y + _TICK_BOX)
            canvas.frame(*square)
            if option == ticked:
                self.fields[label] = option
                self._tick(x, y)
            lines.append(canvas.line(option, x + _TICK_BOX + 6, y, self.font))
            checkboxes.append(Checkbox(canvas.box(*square), option == ticked, option))
        canvas.add("text", lines, " ").checkboxes = checkboxes

    def _tick(self, x: float, y: float) -> None:
        cross, tick = [(2, 2, 8, 8), (2, 8, 8, 2)], [(2, 5, 4, 8), (4, 8, 10, 0)]
        for x0, y0, x1, y1 in self.applicant.choice([cross, tick]):
            stroke = self.canvas.box(x + x0, y + y0, x + x1, y + y1)
            self.canvas.draw.line(stroke, self.pen.colour, round(self.canvas.scale * 1.2))


def form(seed: int, language: Language, dpi: int = DPI, filling: int | None = None) -> Sample:
    """`seed` decides what is printed and `filling` what is entered; None leaves it blank."""
    page = _ApplicationForm(seed, language, dpi, filling)
    canvas, printer, font = page.canvas, page.printer, page.font
    canvas.write(printer.say("company"), _MARGIN, 32, font.scaled(0.9), kind="header")
    title = font.scaled(1.7).bold()
    y = canvas.write(printer.say("form_title"), canvas.width / 2, 64, title, "centre", "heading")
    flow = Flow(canvas, _MARGIN, y + 8)
    flow.paragraph(printer.say("form_note"), font)
    y = flow.y + 10
    for choices in (1, 2, 1):
        canvas.fill(_MARGIN - 4, y - 4, canvas.width - _MARGIN, y + 15, (228, 228, 228))
        canvas.write(printer.say("form_section"), _MARGIN, y, font.bold(), kind="heading")
        for draw in [page.entry] * printer.randint(3, 4) + [page.choice] * choices:
            y += _ROW
            draw(y + 3)
        y += _ROW + 10
    edition = printer.complete("{letter}{letter}-{small} ({year})")
    canvas.write(edition, _MARGIN, canvas.height - 40, font.scaled(0.8), kind="footer")
    return Sample(canvas.pixels(), "form", language, canvas.blocks, page.fields)
