"""The typographic choices that hold throughout one generated page."""

from dataclasses import replace

from export.synthetic.layouts.galley import Align, Galley, GalleyRun, Style, set_line, shift, wrap
from export.synthetic.layouts.wording import Babbler


class Design:
    def __init__(self, random: Babbler, size: float) -> None:
        self.random, self.em = random, size
        chance, uniform = random.chance, random.uniform
        leading = random.choices(
            (uniform(1.05, 1.3), uniform(1.3, 1.6), uniform(1.6, 2.4)), (6, 3, 1)
        )
        face = random.choices(("tiro", "helv", "cour"), (10, 10, 2))[0]
        self.body = Style(size, face, uniform(0.9, 1.12), uniform(0.056, 0.085), leading=leading[0])
        if chance(0.06):
            self.body = self.body.coloured(random) if chance(0.5) else self.body.shaded(random)
        self.pitch = size * self.body.leading
        self.align: Align = "justify" if chance(0.55) else "left"
        self.indent = (
            size * (2 if random.chinese else uniform(0.7, random.choice((1.5, 3.5)))) * chance(0.45)
        )
        self.space = (
            size
            * uniform(0.3, random.choice((1, 1.5, 1.5, 3.5)))
            * chance(0.3 if self.indent else 0.95)
        )
        if self.space and chance(0.35):  # whole lines, so that the gaps of columns fall level
            self.space = self.pitch * random.choice((1, 1, 1, 2))
        self.tight = replace(self.body, leading=min(self.body.leading, uniform(1.1, 1.4)))
        self.small = self.tight.scaled(uniform(0.72, 0.95))
        self.caption = self.vary(random.choice((self.small, self.tight)), 0.2, 0.2, 0.15)
        self.exhibit_title: tuple[Style, Align] = (
            self.vary(self.tight.scaled(uniform(0.85, 1.2)), 0.55, 0.05, 0.2),
            random.choice(("left", "centre", "centre")),
        )
        self.headings = [self._choose_heading(most) for most in (2.2, 1.35, 1.1)]
        self.numbered = chance(0.45)
        self.terse = random.choice((0.04, 0.12, 0.12, 0.5))  # the share of paragraphs of few words
        self.run_in = random.choice((0.02, 0.1, 0.1, 0.7))  # and of those that open with a heading
        self.run_in_capitals, self.dialogue = chance(0.3), 0.5 * chance(0.03)
        self.heading_end = random.choices(("", ":", "?", "."), (20, 3, 1, 1))[0]
        self.formula_anchor = random.choice((0.5, 0.5, 0.0))

    def vary(self, style: Style, bold: float, italic: float, coloured: float) -> Style:
        """Each with the given probability."""
        random = self.random
        style = style.bold(random) if random.chance(bold) else style
        style = style.italic(random) if random.chance(italic) else style
        return style.coloured(random) if random.chance(coloured) else style

    def _choose_heading(self, most: float) -> tuple[Style, bool, Align]:
        """Its style, whether it is in capitals, and its alignment. Something sets it apart."""
        random = self.random
        while True:
            scale = 1 if random.chance(0.5 / most**2) else random.uniform(0.95, most)
            style = self.vary(self.tight.scaled(scale), 0.65, 0.3 / most**2, 0.25)
            capitals = random.chance(0.2) and not random.chinese
            if capitals or scale > 1.15 or replace(style, size=self.em) != self.tight:
                if random.chance(0.15):  # condensed, or letter-spaced
                    style = replace(style, stretch=style.stretch * random.uniform(0.75, 1.4))
                if random.chance(0.2):
                    style = replace(style, leading=self.body.leading)
                if scale > 1.3 and random.chance(0.2):  # a light face
                    style = replace(style, stroke=self.body.stroke * random.uniform(0.6, 1))
                face = random.choice((style.face, style.face, "helv"))
                align: Align = "centre" if random.chance(0.15) else "left"
                return replace(style, face=face), capitals, align

    def text(self, text: str, width: float, style: Style | None = None) -> list[GalleyRun]:
        return wrap(self.random, text, style or self.body, width, self.align)

    def hang(
        self, marker: str, text: str, style: Style, width: float, tab: float
    ) -> list[GalleyRun]:
        """Text whose lines all start `tab` from its marker's left edge."""
        head = set_line(marker, style)
        tab = max(tab, head.width + style.size / 4)
        align = self.align if style.size <= self.em else "left"
        runs = shift(wrap(self.random, text, style, width - tab, align), tab, 0)
        gap = (tab - head.width) / style.size
        if self.random.chance(0.95 if gap > 1 else 0.5 if gap > 0.5 else 0.02):
            return [head, *runs]
        runs[0].text, runs[0].x, runs[0].width = f"{marker} {runs[0].text}", 0, runs[0].width + tab
        return runs

    def stack(
        self, texts: list[str], style: Style, width: float, align: Align, space: float = 0.0
    ) -> Galley:
        """Lines that keep their breaks, as an address's do."""
        runs: list[GalleyRun] = []
        for text in texts:
            top = runs[-1].y + style.size * style.leading + space if runs else 0
            runs += shift(wrap(self.random, text, style, width, align), 0, top)
        return Galley.of("text", runs)
