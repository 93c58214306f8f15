"""Tables: generated ones, and those of PubTables-1M set again with ruling lines of our choice."""

import lzma
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from statistics import median

import msgspec
import numpy as np

from export.synthetic.layouts.design import Design
from export.synthetic.layouts.galley import Align, Galley, GalleyRun, Place, Style, set_line, shift

Labelled = tuple[str, float, float, float, float]
_RULINGS = ("booktabs", "rows", "grid", "none", "head", "columns")
_ALIGNS: tuple[Align, ...] = ("left", "centre", "justify")


@dataclass
class SetGrid:
    xs: list[float]
    ys: list[float]
    header_rows: int
    cells: dict[Place, list[GalleyRun]] = field(default_factory=dict)


class PublishedTable(msgspec.Struct):
    parts: list[Labelled]
    words: list[Labelled]


def read_published(path: Path) -> list[PublishedTable]:
    return msgspec.json.Decoder(PublishedTable).decode_lines(lzma.decompress(path.read_bytes()))


def typeset_published(
    d: Design, table: PublishedTable, width: float | None = None
) -> Galley | None:
    """At the body's size or a little less. None if it is too wide, or has no grid."""

    def find(label: str) -> np.ndarray:
        return np.array([box for name, *box in table.parts if name == label], float).reshape(-1, 4)

    rows, columns = find("table row"), find("table column")
    if min(len(rows), len(columns)) < 2 or not table.words:
        return None
    ys, xs = (np.append(np.sort(b[:, n]), b[:, n + 2].max()) for b, n in ((rows, 1), (columns, 0)))
    size = median(y1 - y0 for *_, y0, _, y1 in table.words) / 1.2
    scale = d.small.size / size
    if width:
        scale = min(scale * 1.1, width / (xs[-1] - xs[0]))
        if scale * size < 0.65 * d.em:
            return None
    middles = [(borders[1:] + borders[:-1]) / 2 for borders in (ys, xs)]
    owners = {(r, c): (r, c, r + 1, c + 1) for r, c in np.ndindex(len(rows), len(columns))}
    for x0, y0, x1, y1 in find("table spanning cell"):
        (r0, r1), (c0, c1) = middles[0].searchsorted([y0, y1]), middles[1].searchsorted([x0, x1])
        owners |= {(r, c): (r0, c0, r1, c1) for r in range(r0, r1) for c in range(c0, c1)}
    for _, y0, _, y1 in find("table projected row header"):
        r = min(len(rows) - 1, int(middles[0].searchsorted(y0)))
        ends = [w[3] for w in table.words if y0 < (w[2] + w[4]) / 2 < y1 and w[1] < xs[-1]]
        last = int(np.clip(xs.searchsorted(max(ends, default=0) - size), 1, len(columns)))
        owners |= {(r, c): (r, 0, r + 1, last) for c in range(last)}
    header_rows = int(middles[0].searchsorted(find("table column header")[:, 3].max(initial=0)))
    grid = SetGrid(((xs - xs[0]) * scale).tolist(), ((ys - ys[0]) * scale).tolist(), header_rows)
    grid.cells = {place: [] for place in owners.values()}
    style = replace(d.tight, size=size * scale)
    for text, x0, y0, x1, y1 in table.words:
        spot = int(ys.searchsorted((y0 + y1) / 2)) - 1, int(xs.searchsorted((x0 + x1) / 2)) - 1
        if spot not in owners or not text.strip():
            continue
        runs, x, y = grid.cells[owners[spot]], (x0 - xs[0]) * scale, ((y0 + y1) / 2 - ys[0]) * scale
        run = GalleyRun(text.strip(), x, y - style.size / 2, (x1 - x0) * scale, style)
        widest = style.size * (0.8 if d.random.chance(0.96) else 0)
        last_run = runs[-1] if runs and abs(runs[-1].y - run.y) < style.size / 2 else None
        if last_run and -style.size < x - last_run.x - last_run.width < widest:
            last_run.text, last_run.width = (
                f"{last_run.text} {run.text}",
                x + run.width - last_run.x,
            )
        else:
            runs.append(run)
    ruling = d.random.choices(_RULINGS, (6, 2, 2, 1, 0.5, 1.5))[0]
    return _finish(d, grid, ruling) if any(grid.cells.values()) else None


def table(d: Design, width: float, goods: bool = False) -> Galley:
    """With `goods`, the items of an invoice."""
    random = d.random
    style = random.choice((d.small, d.tight))
    ruling = random.choices(_RULINGS, (3, 4, 8, 3, 2, 2.5))[0]
    wordy = not goods and random.chance(0.4)
    count = min(
        random.choice((2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9, 12)),
        int(width / style.size / (8 if wordy else random.choice((4, 5.5)))),
    )
    count = 1 if ruling == "grid" and wordy and random.chance(0.12) else max(count, 2 + goods)
    slots = [_choose_column(d, column, wordy) for column in range(count)]
    if count == 1:
        slots = [random.choice(("{Words}", "{Sentence}", "{n}. {Sentence}", "{Words} {words}"))]
    elif not goods and random.chance(0.1):  # answers, marks or grades
        slots[random.randint(0, 1) :] = [random.template("mark")] * count
        del slots[count:]
    if count > 3 and random.chance(0.25):
        slots[:2] = random.choice(("{n}", "{CODE}{small}", "{date}")), slots[0]
    shares = [random.uniform(*((2, 4) if "ord" in s or "Sen" in s else (1, 1.6))) for s in slots]
    width *= random.choice((1, 1, random.uniform(0.6, 1))) if width > 9 * count * style.size else 1
    xs = [0.0, *accumulate(width * share / sum(shares) for share in shares)]
    header_rows = random.choices((0, 1, 2, 3), (2, 14, 3 * (count > 2), count > 4))[0]
    if count == 2 and wordy and ruling not in ("grid", "rows"):
        ruling, header_rows = (
            random.choice(("booktabs", "head", "columns")),
            1,
        )  # or it would be headings beside their paragraphs
    texts = _write_header(d, header_rows, count)
    most = random.choice((4, 8, 10) if wordy else (4, 8, 14, 30))
    texts |= _write_body(
        d, slots, header_rows, random.randint(2 - (goods or header_rows > 0), most), ruling
    )
    grid = SetGrid(xs, [0.0], header_rows)
    if not wordy and random.chance(0.25):
        grid.xs = _fit_columns(texts, style, style.size * random.uniform(1.6, 2.5), grid.xs)
    _set_cells(d, grid, texts, slots, style, ruling)
    return _finish(d, grid, ruling)


def _fit_columns(texts: dict[Place, str], style: Style, gap: float, xs: list[float]) -> list[float]:
    """Each as wide as its longest text, as TeX sets them, if that takes less room."""
    widths = [2 * style.size] * (len(xs) - 1)
    for (_, left, _, right), text in texts.items():
        if right == left + 1:
            widths[left] = max(widths[left], *map(style.width, text.split("\n")))
    fitted = [0.0, *accumulate(width + gap for width in widths)]
    return fitted if fitted[-1] < xs[-1] else xs


def glossary(d: Design, width: float) -> Galley:
    """Two unruled columns, of terms and what they stand for. Only one with a header is short."""
    random, header_rows = d.random, int(d.random.chance(0.65))
    terms, meanings = (
        ("{CODE}", "{Word}", "{Word} {word}"),
        ("{Title}", "{Words} {words}", "{Word}"),
    )
    slots = [random.choice(terms), random.choice(meanings)]
    rows = random.randint(3, 8) if header_rows and random.chance(0.7) else random.randint(9, 26)
    texts = _write_header(d, header_rows, 2)
    texts |= _write_body(d, slots, header_rows, rows, "none")
    grid = SetGrid([0.0, min(width / 2, d.em * random.uniform(7, 15)), width], [0.0], header_rows)
    _set_cells(d, grid, texts, slots, d.tight, "none")
    return _finish(d, grid, "none")


def _choose_column(d: Design, column: int, wordy: bool) -> str:
    random = d.random
    if not column:
        return random.choice(("{Words}", "{Words}", "{Words} {words} {words}", "{Word}", "{entry}"))
    if wordy and random.chance(0.6):
        long = " ".join(["{Sentence}"] * random.randint(1, 3))
        return random.choice(("{Sentence}", long, "{Words} {words}", "{Words}"))
    return random.template("entry" if wordy or random.chance(0.2) else "figures")


def _write_header(d: Design, rows: int, count: int) -> dict[Place, str]:
    random, texts, column = d.random, {}, 0
    while rows and column < count:
        span = min(random.randint(1, 4), count - column) if column and rows > 1 else 1
        text = random.say("column") * (column > 0 or count == 1 or random.chance(0.8))
        if span == 1:
            texts[0, column, rows, column + 1] = text
        else:
            texts[0, column, 1, column + span] = text
            for row in range(1, rows):
                step = 2 if span == 4 and row < rows - 1 else 1
                for left in range(column, column + span, step):
                    texts[row, left, row + 1, left + step] = random.say("column")
        column += span
    return texts


def _write_body(d: Design, slots: list[str], top: int, rows: int, ruling: str) -> dict[Place, str]:
    random, texts, count, ruled = (
        d.random,
        dict[Place, str](),
        len(slots),
        ruling in ("grid", "rows"),
    )
    empty = random.choice((0, 0, 0, 0, 0.1, 0.3, 0.5, random.choice((0.9, 1)) * bool(top)))
    grouped, sections = random.chance(0.2) and count > 2 - ruled, random.chance(0.15)
    stacked = range(random.randint(1, count), count) if ruled and random.chance(0.25) else ()
    ragged = ruling == "grid" and rows < 4 and random.chance(0.2)  # each cell is a list
    # One column may group the rows, whose first cells are then their own.
    grouping = random.randrange(count) if random.chance(0.25) else 0
    blank = (
        top + random.choice((0, 1, 2))
        if ruling == "grid" and top and count > 1 and random.chance(0.08)
        else None
    )
    group_end, bullet = 0, random.choice(("• ", "• ", ""))
    for row in range(top, top + rows):
        if blank is not None and row >= max(blank, group_end):  # to be filled in
            texts |= {(row, c, row + 1, c + 1): "" for c in range(count)}
            continue
        if row >= group_end and sections and row < top + rows - 1 and random.chance(0.25):
            span = count if ruling == "grid" else 1
            most = random.choice((3, 3, 20)) if span > 1 else 3
            texts[row, 0, row + 1, span] = random.label(1, most)
            texts |= {(row, c, row + 1, c + 1): "" for c in range(span, count)}
            continue
        values = random.randint(1, 4)
        paragraphs = random.randint(1, 3) if ruled and random.chance(0.2) else 1
        for column, slot in enumerate(slots):
            random.count = row + 1
            lines = values if column in stacked else paragraphs if "Sen" in slot else 1
            lines = random.randint(1, 7) if ragged and "ord" in slot else lines
            text = "\n".join(
                random.complete(bullet * ("ord" in slot and lines > 1) + slot) for _ in range(lines)
            )
            if column != grouping:
                texts[row, column, row + 1, column + 1] = (
                    "" if random.chance(empty * bool(column)) else text
                )
            elif row >= group_end:
                group_end = min(top + rows, row + (random.randint(1, 5) if grouped else 1))
                texts[row, column, group_end, column + 1] = text
    return texts


def _set_cells(
    d: Design, grid: SetGrid, texts: dict[Place, str], slots: list[str], style: Style, ruling: str
) -> None:
    random, xs, em = d.random, grid.xs, style.size
    inset, ruled = em * random.uniform(0.25, 0.8), ruling in ("grid", "rows")
    padding = em * random.uniform(
        *random.choices(((0.05 * ruled, 0.5), (0.2, 1.4), (1, 3)), (5, 5, 1))[0]
    )
    of_words: Align = random.choices(_ALIGNS, (8, 2, 1))[0]
    of_figures: Align = random.choice(("right", "right", "centre", "left"))
    aligns = [of_words if "ord" in slot.lower() or "Sen" in slot else of_figures for slot in slots]
    centred_head, apart, upright = random.chance(0.4), random.chance(0.3), random.chance(0.03)
    heights: dict[Place, float] = {}
    for place, text in texts.items():
        top, left, _, right = place
        centred = (centred_head or right > left + 1) and top < grid.header_rows
        align, room = "centre" if centred else aligns[left], xs[right] - xs[left] - 2 * inset
        space = em * random.choice((0, 0.5, 1.2)) * ("Sen" in slots[left])
        sign = apart and text[:1] == "$" and align == "right" and room > style.width(text) + em
        runs = d.stack(text[sign:].split("\n"), style, room, align, space).runs if text else []
        for run in runs:  # a word too long for its column is cut
            if run.width > room + inset:
                run.text, run.width = (
                    run.text[: max(1, int(len(run.text) * room / run.width))],
                    room,
                )
        if upright and top < grid.header_rows and left and runs and right == left + 1:
            length = min(style.width(text), 10 * em)
            runs = [GalleyRun(text, (room - em) / 2, 0, em, style, height=length)]
        grid.cells[place] = shift(runs + [set_line("$", style)] * sign, xs[left] + inset, 0)
        heights[place] = (
            max((run.bottom for run in runs), default=em) + em * (style.leading - 1) + padding
        )
    for bottom, places in groupby(sorted(texts, key=lambda p: p[2]), lambda p: p[2]):
        grid.ys += [grid.ys[-1] + em] * (bottom - len(grid.ys))
        grid.ys.append(max(grid.ys[-1] + em, *(grid.ys[p[0]] + heights[p] for p in places)))
    sinks = random.choice((0, 0.5, 1)), random.choice((0, 0, 0, 0, 0.5, 0.5, 0.5, 1))
    for (top, left, bottom, right), runs in grid.cells.items():
        spare = grid.ys[bottom] - grid.ys[top] - heights[top, left, bottom, right]
        sink = min(sinks[top >= grid.header_rows], 0.5 if bottom > top + 1 and top else 1)
        shift(runs, 0, grid.ys[top] + spare * sink + (padding + em * (style.leading - 1)) / 2)


def _finish(d: Design, grid: SetGrid, ruling: str) -> Galley:
    random, xs, ys, head = d.random, grid.xs, grid.ys, grid.header_rows
    filled = [run for runs in grid.cells.values() for run in runs]
    plain = filled[0].style
    strong, stub = d.vary(plain, 0.65, 0.08, 0.1), d.vary(plain, 0.15, 0.03, 0.03)
    if random.chance(0.15):  # labels that look like headings
        stub = replace(strong, size=plain.size * random.uniform(1, 1.15))
    strong = strong.shaded(random) if random.chance(0.3) else strong
    striped = plain.shaded(random) if random.chance(0.2) else plain
    if random.chance(0.08):
        plain = stub = striped
    galley, stubs = Galley.of("table", filled), random.choice((1, 1, 1, 2))
    galley.height = ys[-1]
    across, down = np.zeros((len(ys), len(xs) - 1), bool), np.zeros((len(xs), len(ys) - 1), bool)
    for place, runs in grid.cells.items():
        top, left, bottom, right = place
        for run in runs:
            run.place, run.in_header = place, top < head
            run.style = (
                strong if top < head else striped if top % 2 else plain if left >= stubs else stub
            )
        across[bottom, left:right] = ruling in ("grid", "rows") or (
            bottom == head and ruling != "none"
        )
        down[[left, right], top:bottom] = ruling in ("grid", "columns")
        if bottom < head and right > left + 1 and ruling == "booktabs":
            galley.rulings.append((xs[left] + 2, ys[bottom], xs[right] - 2, ys[bottom]))
    across[[0, -1]] = ruling not in ("none", "head") and random.chance(0.9)
    down[[0, -1]] &= random.chance(0.85)
    for drawn, levels, borders, turn in ((across, ys, xs, 1), (down, xs, ys, -1)):
        for level, flags in zip(levels, drawn, strict=True):
            ends = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
            for start, end in list(pairwise(ends))[::2]:
                (x0, y0), (x1, y1) = ((borders[n], level)[::turn] for n in (start, end))
                galley.rulings.append((x0, y0, x1, y1))
    if strong.paper < 0.8 and head and random.chance(0.5):
        galley.drawings.append((0, 0, xs[-1], ys[random.choice((head, -1))]))
    return galley
