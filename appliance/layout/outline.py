"""What holds across blocks and pages: the levels of headings, and paragraphs that run on."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

from msgspec.structs import replace

from appliance.document import Block, Heading, Page
from appliance.geometry.boxes import height_of
from appliance.layout.text_shape import SECTION_NUMBER, SENTENCE_END
from appliance.text.script import is_wide

SMALLER_TYPE = 0.86  # a heading is a level lower when its type is this share of the last level's
TITLE_SIZE = 1.35  # against the body's. Only larger type, above every number, makes level 1.
DEEPEST = 6
# These may stand between the two parts of a paragraph.
INTERRUPTIONS = ("figure", "table", "caption", "header", "footer", "footnote", "comment", "barcode")
LEAST_WORDS = 8  # in the first part of a paragraph; a label or an address has fewer
_CHINESE_NUMBERS = [
    re.compile(r"第.{1,4}章|[一二三四五六七八九十]+、"),
    re.compile(r"第.{1,4}节|[(（][一二三四五六七八九十]"),
]


def find_levels(pages: Iterable[list[Block]]) -> dict[int, int]:
    """By the `id` of each heading: from its tag or its number, or else from those of its size."""
    blocks = [block for own in pages for block in own if block.lines]
    sizes = {id(block): _measure_type([block]) for block in blocks if block.type == "heading"}
    body = _measure_type([block for block in blocks if block.type != "heading"])
    tiers: list[list[Block]] = []
    for heading in sorted((b for b in blocks if id(b) in sizes), key=lambda b: -sizes[id(b)]):
        if not tiers or sizes[id(heading)] < SMALLER_TYPE * sizes[id(tiers[-1][0])]:
            tiers.append([])
        tiers[-1].append(heading)
    levels: dict[int, int] = {}
    usual = 0
    for tier in tiers:
        numbered = {id(heading): _read_level(heading) for heading in tier}
        if counts := Counter(filter(None, numbered.values())):
            usual = counts.most_common(1)[0][0]
        else:
            usual = max(usual + 1, 1 if sizes[id(tier[0])] > TITLE_SIZE * body else 2)
        levels |= {key: min(DEEPEST, level or usual) for key, level in numbered.items()}
    return levels


def _read_level(heading: Block) -> int | None:
    text = heading.text
    if heading.tagged:
        return heading.level
    if number := SECTION_NUMBER.match(text):
        return 2 + number[1].count(".")
    return next((2 + n for n, form in enumerate(_CHINESE_NUMBERS) if form.match(text)), None)


def _measure_type(blocks: list[Block]) -> float:
    words = (word for block in blocks for word in block.lines[0].words[:1])
    return median([height_of(word.upright_bbox or word.bbox) for word in words] or [0])


def keep_first_words(page: Page) -> Page:
    """Lines and words are nine tenths of a page, and one word of each block shows its type size."""
    firsts = ([replace(x, words=x.words[:1]) for x in block.lines[:1]] for block in page.blocks)
    return replace(page, blocks=[replace(block, lines=next(firsts)) for block in page.blocks])


def build_outline(pages: list[Page]) -> list[Heading]:
    """Sizes can be compared only among pages of one resolution, so each such set has its levels."""
    alike: dict[tuple[int, str], list[list[Block]]] = {}
    for page in pages:
        resolution = round(max(page.width, page.height), -2)
        alike.setdefault((resolution, page.source), []).append(page.blocks)
    levels = {key: level for own in alike.values() for key, level in find_levels(own).items()}
    return [
        Heading(page.index, position, levels.get(id(block)) or block.level or 1, block.text)
        for page in pages
        for position, block in enumerate(page.blocks)
        if block.type == "heading"
    ]


def runs_on(first: str, second: str) -> bool:
    """Whether a text breaks off in the sentence that the other takes up."""
    if not (first and second) or SENTENCE_END.search(first[-6:]):
        return False
    if is_wide(first[-1]):
        return len(first) > 2 * LEAST_WORDS and is_wide(second[0])
    taken_up = second[0].islower() or (first[-1] in ",-" and second[0].isalnum())
    return taken_up and first.count(" ") >= LEAST_WORDS


def join_paragraphs(pages: list[Page]) -> list[list[tuple[int, int]]]:
    """The page index and block position of the parts of each paragraph that has several."""
    chains: list[list[tuple[int, int]]] = []
    last: tuple[Page, int] | None = None
    for page in pages:
        if last and last[0].index < page.index - 1:
            last = None  # a page between them gave no text
        for position, block in enumerate(page.blocks):
            if block.type in INTERRUPTIONS:
                continue
            if last and _is_continued(*last, page, position):
                start = last[0].index, last[1]
                if not chains or chains[-1][-1] != start:
                    chains.append([start])
                chains[-1].append((page.index, position))
            last = page, position
    return chains


def _is_continued(page: Page, position: int, next_page: Page, next_position: int) -> bool:
    first, second = page.blocks[position], next_page.blocks[next_position]
    top, next_top = ((block.upright_bbox or block.bbox)[1] for block in (first, second))
    foot = (first.upright_bbox or first.bbox)[3]
    parted = page is not next_page or next_position > position + 1 or next_top < (top + foot) / 2
    flowing = first.type in ("text", "list_item") and second.type == "text"
    return parted and flowing and "\n" not in first.text and runs_on(first.text, second.text)
