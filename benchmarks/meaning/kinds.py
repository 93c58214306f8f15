"""One function for each kind of page. It sets the page, and says what its Markdown must hold."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
import pymupdf
from PIL import Image, ImageDraw, ImageOps

from appliance.document import Reason
from appliance.text.raised import spell_fraction, spell_lowered, spell_raised
from benchmarks.meaning.typesetter import Typesetter


@dataclass(frozen=True)
class Expected:
    present: list[str]
    absent: list[str] = field(default_factory=list)
    excuses: tuple[Reason, ...] = ()  # the flags that will do instead


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def among_prose(page: Typesetter, printed: str, written: str) -> Expected:
    before, after = page.words(2), page.words(1)
    page.prose(2)
    page.line(f"{before} {printed} {after}")
    page.prose(2)
    return Expected([f"{before} {written} {after}"])


def plain(page: Typesetter) -> Expected:
    """Marks that look like the others, and are none of them."""
    page.prose(2)
    marked = f'It\'s "{page.words(1)}", at 15% (or 1/2); jump - 20°, TYPE 7'
    page.line(marked)
    page.line(underlined := page.words(3))
    level = page.baseline - page.pitch + 0.12 * page.size
    page.pen.line([page.left, level, page.left + page.font().getlength(underlined), level], 0, 2)
    page.prose(2)
    return Expected([underlined], ["~~", "*", "^", "_(", "needs review", *"⁰¹²³⁴⁵⁶⁷⁸⁹ᵒ₀₁₂₉½"])


def struck_words(page: Typesetter) -> Expected:
    gone = page.random.choice(["not", page.words(1), page.words(2), page.amount()])
    return among_prose(page, f"{{s:{gone}}}", f"~~{gone}~~")


def struck_cell(page: Typesetter) -> Expected:
    rows = [[page.words(1), str(number + 2), page.amount()] for number in range(4)]
    gone, row = page.amount(), page.random.choice(rows)
    written = _row([*row[:2], f"~~{gone}~~ {row[2]}"])
    row[2] = f"{{s:{gone}}} {row[2]}"
    page.table([["Item", "Count", "Price"], *rows], ruled=page.random.random() < 0.5)
    return Expected([written])


def raised(page: Typesetter) -> Expected:
    number = page.random.randint
    base, above = page.random.choice(
        [
            (f"£{number(2, 199)}", f"{number(10, 99)}"),
            ("10", f"{number(2, 12)}"),
            ("10", f"-{number(2, 9)}"),
            (page.words(1), f"{number(1, 30)}"),
            (page.amount(), f"{number(1, 9)}"),
        ]
    )
    return among_prose(page, f"{base}{{^:{above}}}", base + spell_raised(above))


def lowered(page: Typesetter) -> Expected:
    base, below, rest = page.random.choice(
        [("CO", "2", ""), ("H", "2", "O"), ("B", "12", ""), ("PM", "10", ""), ("NH", "3", "")]
    )
    return among_prose(page, f"{base}{{_:{below}}}{rest}", base + spell_lowered(below) + rest)


def fraction(page: Typesetter) -> Expected:
    whole = page.random.randint(1, 29)
    parts = page.random.choice(["1/2", "1/4", "3/4", "1/2", "1/4", "3/4", "3/8", "2/3", "5/16"])
    spelt = spell_fraction(*parts.split("/"))
    printed = spelt if len(spelt) == 1 and page.has(spelt) else f"{{/:{parts}}}"
    return among_prose(page, f"{whole}{printed}", f"{whole}{spelt}")


def bold(page: Typesetter) -> Expected:
    text = page.words(page.random.randint(1, 3))
    return Expected(among_prose(page, f"{{b:{text}}}", f"**{text}**").present, ["***"])


def italic(page: Typesetter) -> Expected:
    text = page.words(page.random.randint(1, 3))
    return Expected(among_prose(page, f"{{i:{text}}}", f"*{text}*").present, ["**"])


def arrows(page: Typesetter) -> Expected:
    marks = page.random.sample(["↑", "↓", "↑", "↓", ""], 5)
    rows = [[page.words(1), page.amount(), mark, "mg/L"] for mark in marks]
    if not page.has("↑↓"):
        page.typeface = page.typeface._replace(regular=pymupdf.Font("cjk").buffer)
    page.table([["Test", "Result", "Flag", "Unit"], *rows], ruled=page.random.random() < 0.5)
    return Expected([_row(row[1:]) for row in rows])


def drop_capital(page: Typesetter) -> Expected:
    first, rows = page.words(4).capitalize(), page.random.randint(2, 3)
    page.pitch = 1.25 * page.size
    font = page.font(((rows - 1) * 1.25 + 0.68) / 0.68)
    page.pen.text((page.left, page.baseline + (rows - 1) * page.pitch), first[0], 0, font, "ls")
    indent = font.getlength(first[0]) + page.random.uniform(0.1, 0.4) * page.size
    beside = [first[1:], *(page.words(4) for _ in range(rows - 1))]
    for text in beside:
        page.line(text, indent=indent)
    return Expected([" ".join([first, *beside[1:], page.prose(3)[0]])])


def other_script(page: Typesetter) -> Expected:
    script, text = page.random.choice(
        [
            (pymupdf.mupdf.UCDN_SCRIPT_DEVANAGARI, "भुगतान नहीं हुआ"),
            (pymupdf.mupdf.UCDN_SCRIPT_ARABIC, "الفاتورة ملغاة"),
            (pymupdf.mupdf.UCDN_SCRIPT_THAI, "ยกเลิกรายการนี้"),
            (pymupdf.mupdf.UCDN_SCRIPT_HEBREW, "החשבונית בוטלה"),
            (pymupdf.mupdf.UCDN_SCRIPT_TAMIL, "பணம் செலுத்தவில்லை"),
            (pymupdf.mupdf.UCDN_SCRIPT_HANGUL, "결제가 취소되었습니다"),
            (pymupdf.mupdf.UCDN_SCRIPT_CYRILLIC, "Платёж был отменён"),
        ]
    )
    page.prose(2)
    lead = page.random.choice(["", f"{page.words(2)}: "])
    page.write(page.left, page.baseline, lead)
    page.line(text, face=pymupdf.Font(script=script).buffer, indent=page.font().getlength(lead))
    page.prose(2)
    return Expected([text], excuses=("unread_ink",))


def unknown_letters(page: Typesetter) -> Expected:
    names = "Nguyễn Văn An", "Trần Thị Mai", "Phạm Quốc Việt", "Lê Hữu Đức", "Đỗ Ngọc Hải"
    name = page.random.choice(names)
    if not page.has(name):
        page.typeface = page.typeface._replace(regular=pymupdf.Font(script=1).buffer)
    return Expected(among_prose(page, name, name).present, excuses=("unread_ink",))


def currency_sign(page: Typesetter) -> Expected:
    price = f"{page.random.choice('₩₩₹₦₱¥')}{page.random.randint(2, 99)},000"
    if not page.has(price):
        page.typeface = page.typeface._replace(regular=pymupdf.Font(script=1).buffer)
    return Expected(among_prose(page, price, price).present, excuses=("unread_ink",))


def wiped_fax(page: Typesetter) -> Expected:
    """From some row on, a fax's code gives black streaks that have nothing to do with the page."""
    lines = page.prose(8)
    pixels = np.array(page.image)
    top = round(page.random.uniform(0.25, 0.5) * len(pixels))
    pixels[top:] = 0
    while (top := top + page.random.randint(8, 90)) < len(pixels):
        pixels[top : top + page.random.randint(1, 20), page.random.randint(0, 60) :] = 255
    page.image = Image.fromarray(pixels)
    return Expected(lines, excuses=("unread_ink",))


def faded_over_show_through(page: Typesetter) -> Expected:
    ghost, top = page.random.randint(195, 225), page.baseline
    page.prose(8, ghost)
    page.image.paste(ImageOps.mirror(page.image))
    page.baseline, page.pitch = top + page.random.uniform(0.5, 2) * page.size, 2.3 * page.size
    lines = [f"{page.words(2)} {page.amount()}" for _ in range(3)]
    shade = round(255 - (255 - ghost) * page.random.uniform(1.8, 2.6))
    for text in lines:
        page.line(text, shade)
    return Expected(lines)


def watermark(page: Typesetter) -> Expected:
    rows = [[page.words(1), str(number + 2), page.amount(), page.amount()] for number in range(5)]
    page.table([["Item", "Count", "Rate", "Charge"], *rows], ruled=page.random.random() < 0.5)
    shade, degrees = page.random.randint(150, 205), page.random.uniform(20, 45)
    if page.random.random() < 0.3:
        text = page.random.choice(["DRAFT", "COPY 2044", "SPECIMEN"])
        page.overprint(text, 3.5, shade, degrees, 11 * page.size, 7 * page.size)
    else:
        text = f"{page.words(1)} {page.random.randint(2020, 2030)}-04-14"
        for x, y in np.ndindex(3, 3):
            page.overprint(
                text, 1.1, shade, degrees, (5 + 11 * x) * page.size, (2 + 5 * y) * page.size
            )
    return Expected(list(map(_row, rows)))


def giant_watermark(page: Typesetter) -> Expected:
    lines = [f"{page.words(4)} {page.amount()}" for _ in range(8)]
    for text in lines:
        page.line(text)
    word, degrees = page.random.choice(["DRAFT", "VOID", "COPY"]), page.random.choice([0, 0, 30])
    scale, shade = page.random.uniform(4, 7), page.random.randint(150, 205)
    page.overprint(word, scale, shade, degrees, 14 * page.size, 7 * page.size)
    return Expected(lines)


def grey_stamp(page: Typesetter) -> Expected:
    """Square, oblong or round, in grey or in black, and often worn."""
    lines = [f"{page.words(3)} {page.amount()} {page.words(1)}" for _ in range(8)]
    for text in lines:
        page.line(text)
    uniform, shape = page.random.uniform, page.random.choice(["square", "oblong", "round"])
    height = round(uniform(4, 5) * page.size if shape == "oblong" else uniform(6, 9) * page.size)
    width = round(height * (uniform(2, 2.6) if shape == "oblong" else 1))
    shade = page.random.choice([40, 110, 130, 150, 170])
    face = Image.new("L", (width, height), 255)
    pen, thickness = ImageDraw.Draw(face), round(uniform(0.1, 0.2) * page.size)
    (pen.ellipse if shape == "round" else pen.rectangle)(
        [0, 0, width - 1, height - 1], outline=shade, width=thickness
    )
    font = page.font(width / 7 / page.size, page.typeface.bold)
    pen.text((width / 2, height / 2), "RECEIVED\nACCOUNTS", shade, font, "mm")
    if page.random.random() < 0.5:
        dry = Image.frombytes("L", (12, 12), page.random.randbytes(144)).resize(face.size)
        face.paste(255, mask=dry.point(lambda level: 255 * (level > 195)))
    x, y = round(uniform(10, 16) * page.size), round(uniform(5, 8) * page.size)
    page.press(face, page.random.choice([-1, 1]) * uniform(2, 15), x, y)
    doubts: tuple[Reason, ...] = "covered_text", "unread_ink", "doubtful_number", "low_confidence"
    return Expected([" ".join(lines)], excuses=doubts)


def bent_table(page: Typesetter) -> Expected:
    """On a page that is arched, or curls towards its binding."""
    rows = [[page.words(1), str(n + 2), *(page.amount() for _ in range(3))] for n in range(5)]
    page.baseline += page.size
    heads = ["Item", "Count", "Rate", "Charge", "Balance"]
    page.table([heads, *rows], padding=0.9, ruled=page.random.random() < 0.5)
    ys, xs = np.indices(page.image.size[::-1], np.float32)
    along, uniform = xs / (26 * page.size), page.random.uniform
    shape = np.sin(along * uniform(2.5, 4)) if page.random.random() < 0.5 else (1 - along) ** 3
    sag = page.random.choice([-1, 1]) * uniform(1, 2) * page.size * shape
    bent = ys + sag * (1 + uniform(-0.3, 0.3) * ys / ys.max())
    pixels = cv2.remap(np.asarray(page.image), xs, bent, cv2.INTER_LINEAR, borderValue=(255,))
    page.image = Image.fromarray(pixels)
    return Expected(list(map(_row, rows)))


def tight_ruling(page: Typesetter) -> Expected:
    number = page.random.randint
    rows = [
        [f"{number(10, 28)}/03", str(number(10**5, 10**6)), page.amount(), page.amount()]
        for _ in range(5)
    ]
    page.table([["Day", "Ref", "Paid", "Left"], *rows], padding=page.random.uniform(0.08, 0.25))
    return Expected(list(map(_row, rows)), ["\\|"])


def margin_stamp(page: Typesetter) -> Expected:
    number = f"{page.random.randint(1000, 9999)}.{page.random.randint(10000, 99999)}"
    scale, degrees = page.random.uniform(0.9, 1.4), page.random.choice([90, 90, -90])
    x = page.left - round(page.random.uniform(1.2, 1.8) * page.size)
    page.overprint(
        f"Filed {number}", scale, page.random.choice([0, 110]), degrees, x, 7 * page.size
    )
    page.pitch = 1.25 * page.size
    return Expected([" ".join(page.prose(9)), f"Filed {number}"])


KINDS: dict[str, Callable[[Typesetter], Expected]] = {
    kind.__name__: kind
    for kind in (
        *(plain, struck_words, struck_cell, raised, lowered, fraction, bold, italic, arrows),
        *(drop_capital, other_script, unknown_letters, currency_sign, wiped_fax),
        *(faded_over_show_through, watermark, giant_watermark, grey_stamp, bent_table),
        *(tight_ruling, margin_stamp),
    )
}
