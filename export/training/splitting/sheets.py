"""Puts a made-up document on sheets, with the heads, feet and numbers that real ones have."""

import re
from random import Random

import numpy as np
from msgspec.structs import replace

from appliance.document import BBox, Block, Line, Page, Word
from appliance.geometry.boxes import union
from appliance.geometry.transform import move_parts
from export.training.splitting.mail import MailAuthor

A4 = 1654, 2339
_PAPERS = [A4, A4, A4, (1700, 2200), (1240, 1754), (2480, 3508)]
_LINE = 24  # pixels, as the typesetter sets them


def paginate(author: MailAuthor, kind: str, written: list[Page]) -> list[Page]:
    lines, foot = [], 0
    for page in written:
        moved = move_parts(page.blocks, np.array([[1, 0, 0], [0, 1, foot], [0, 0, 1.0]]))
        lines += [(line, block) for block in moved for line in block.lines]
        foot = max((line.bbox[3] for line, _ in lines), default=0)
    is_small = kind in ("receipt", "id")
    count = author.choices([1, 2, 3, 4], _weigh_lengths(kind, foot / _LINE))[0]
    room = foot / (count - author.uniform(0, 0.7) * (count > 1)) + 1
    sheets: list[list[Block]] = [[] for _ in range(count)]
    for line, block in lines:
        number = min(count - 1, max(0, int(line.bbox[1] // room)))
        own = Block("text", line.bbox, line.text, 1, lines=[line], checkboxes=block.checkboxes)
        sheets[number] += move_parts(
            [own], np.array([[1, 0, 0], [0, 1, 200 - number * room], [0, 0, 1]])
        )
    sheets = [page.blocks for page in written] if kind == "id" else sheets
    sheets = [sheet for sheet in sheets if sheet]
    if not is_small:
        sheets += [_write_small_print(author)] if kind != "form" and author.chance(0.08) else []
        _furnish(author, sheets)
    _, _, right, bottom = union(block.bbox for sheet in sheets for block in sheet)
    size = author.choice(_PAPERS)
    if is_small and author.chance(0.75):
        size = round(right * author.uniform(0.6, 1.3)), round(bottom * author.uniform(0.7, 1.3))
    scale = author.uniform(0.85, 1.35) * (1 if is_small else size[0] / A4[0])
    left, play = author.uniform(-120, 0), author.choice([0, 8, 30])  # a feeder shifts each sheet
    steps = (
        np.array([[scale, 0, author.gauss(left, play)], [0, scale, 0], [0, 0, 1]]) for _ in sheets
    )
    return [Page(0, "ok", *size, blocks=blocks) for blocks in map(move_parts, sheets, steps)]


def reissue(pages: list[Page], random: Random) -> list[Page]:
    """The same sender's next document: the same words, with other numbers, dates and amounts."""
    digits = str.maketrans("123456789", "".join(random.sample("123456789", 9)))
    changing = re.compile(r"\d[\d,.]*[.,]\d\d\b|\b\d+[-/.]\d+[-/.]\d+\b|\d(?=\d*,? \w* ?20\d\d)")
    numbered = re.compile(
        r"(?i)invoice|receipt|bill|doc|rechnung|fact|fatt?ura|发票|编号|^\W*\w*\d+\S*$"
    )

    def change(line: Line) -> Line:
        if numbered.search(line.text) and len(line.text) > 4 and "age" not in line.text:
            return replace(line, text=line.text.translate(digits))
        return replace(line, text=changing.sub(lambda m: m[0].translate(digits), line.text))

    def change_all(page: Page) -> Page:
        blocks = [replace(block, lines=list(map(change, block.lines))) for block in page.blocks]
        return replace(page, blocks=blocks)

    return list(map(change_all, pages))


def _weigh_lengths(kind: str, lines: float) -> list[float]:
    """The chances of one to four sheets."""
    if kind in ("receipt", "id"):
        return [1, 0.04, 0, 0]
    if kind == "invoice":
        return [7, 2.6, 0.4, 0]
    return [8, 1.5, 0, 0] if lines < 55 else [1, 5, 2, 0.5] if lines < 90 else [0, 3, 3, 2]


def _furnish(author: MailAuthor, sheets: list[list[Block]]) -> None:
    bottom = max(block.bbox[3] for sheet in sheets for block in sheet) + 3 * _LINE
    numbering = author.template("numbering") if author.chance(0.3 + 0.3 * (len(sheets) > 1)) else ""
    from_second = "{of}" not in numbering and author.chance(0.4)
    place = author.choice([200, 700, 1200]), author.choice([100, *[bottom + 2 * _LINE] * 3])
    head = sheets[0][: author.choice([0, 0, 0, 1, 2, 5, 12])]
    foot = author.complete("{company} {street} {phone}") * author.chance(0.35)
    turning, resuming = (author.chance(0.08) for _ in range(2))
    for number, sheet in enumerate(sheets, 1):
        if number > 1 and head:
            drop = max(block.bbox[3] for block in head) - 180
            sheet[:] = head + move_parts(sheet, np.array([[1, 0, 0], [0, 1, drop], [0, 0, 1.0]]))
        low = max(0, max(block.bbox[3] for block in sheet) + 3 * _LINE - bottom)
        texts = [(foot, 200, bottom + low)]
        if turning and number < len(sheets):
            texts.append((author.say("turn_over"), 900, bottom + low - 2 * _LINE))
        if resuming and number > 1:
            texts.append((author.say("resuming"), 200, 140))
        if (number > 1 or not from_second) and author.chance(0.95):
            counted = numbering.format(n=number, of=len(sheets) + author.chance(0.04))
            texts.append((counted, place[0], place[1] + low * (place[1] > 100)))
        sheet += [_set(text, x, y) for text, x, y in texts if text]


def _write_small_print(author: MailAuthor) -> list[Block]:
    page = author.take_paper()
    page.skip(6)
    page.paragraph(author.say("small_print"))
    for _ in range(author.randint(1, 10)):
        page.paragraph(author.say("clause") if author.chance(0.4) else author.ramble(2))
    return page.pages[0].blocks or [_set("Notes", 200, 200)]


def _set(text: str, x: int, y: int) -> Block:
    box: BBox = x, y, x + len(text) * _LINE // 2, y + _LINE
    return Block("text", box, text, 1, lines=[Line(text, box, 1, [Word(text, box, 1)])])
