"""Chinese set in columns, from top to bottom and from right to left."""

from appliance.document import Line
from appliance.geometry.boxes import union
from export.synthetic.canvas import Canvas
from export.synthetic.fonts import Font
from export.synthetic.sample import DPI, Sample
from export.synthetic.writer import Writer

_A5 = (419.5, 595.3)
_MARGIN = 50
_PITCH = 1.08  # from one character down to the next, in font sizes
_RAISED = "，。、"  # in a column these sit in the top right corner of their square


def vertical(seed: int, dpi: int = DPI) -> Sample:
    writer = Writer("vertical", seed, "zh")
    canvas = Canvas(_A5, dpi)
    font = Font(writer.choice(["times", "times", "helvetica"]), writer.uniform(11, 14))
    spacing = font.size * writer.uniform(1.6, 2)
    length = int((canvas.height - 2 * _MARGIN) / (font.size * _PITCH))
    x = canvas.width - _MARGIN - font.size
    title = _column(canvas, writer.say("essay_title"), x, font.scaled(1.4).bold())
    canvas.add("heading", [title]).level = 1
    x -= 1.5 * spacing
    while x > _MARGIN:
        text, lines = writer.prose("essay", writer.randint(3, 6)), []
        while text and x > _MARGIN:
            end = length + (text[length : length + 1] in _RAISED)
            lines.append(_column(canvas, text[:end], x, font))
            text, x = text[end:], x - spacing
        canvas.add("text", lines, "")
    return Sample(canvas.pixels(), "vertical", "zh", canvas.blocks)


def _column(canvas: Canvas, text: str, x: float, font: Font) -> Line:
    words = []
    for position, character in enumerate(text):
        shift = 0.6 * font.size if character in _RAISED else 0
        y = _MARGIN + position * font.size * _PITCH
        words += canvas.line(character, x + shift, y - shift, font).words
    return Line(text, union(word.bbox for word in words), 1.0, words)
