"""Display formulas: seeded LaTeX, set by matplotlib's mathtext."""

import re
from random import Random

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from PIL import Image

from appliance.document import Block
from export.synthetic.canvas import BLACK, Canvas
from export.synthetic.sample import DPI, Language, Sample
from export.synthetic.writer import Writer

MATH_FONTS = ["cm", "cm", "stix"]

# A capital between angle brackets calls another rule.
_GRAMMAR = {
    "V": [*"xyzuvtabr"],
    "G": [r"\alpha", r"\beta", r"\lambda", r"\mu", r"\sigma", r"\theta", r"\omega", r"\rho"],
    "N": ["2", "3", "4", "12", "0.5", "1.6", "61.5", "0.025"],
    "A": ["<V>", "<V>_{i}", "<G>", "<V>^{2}", "<N> <V>", "<G>_{0}", r"\hat{<V>}", "<G> <V>"],
    "T": [
        "<A>",
        r"\frac{<A>}{<A> + <N>}",
        r"\frac{<A> - <A>}{<N>}",
        r"\sqrt{<A> + <A>}",
        "e^{-<G> <V>}",
        r"\sin(<G> <V>)",
        r"\log(1 + <A>)",
        "(<A> - <A>)^{2}",
    ],
    "F": [
        "f(<V>) = <T> + <T>",
        r"<G> = \sum_{i=1}^{n} <T>",
        r"I = \int_{0}^{\infty} <T> d<V>",
        r"\frac{\partial <V>}{\partial t} = <T> - <T>",
        r"\lim_{n \to \infty} <T> = <N>",
        r"<A> \leq <T> \cdot <T>",
        r"P(A \mid B) = \prod_{k=1}^{m} <T>",
        r"<V>_{n+1} = <T> \pm <T>",
        r"E = \left( \frac{<A>}{<A>} \right)^{<N>} + <T>",
        r"\nabla^{2} \phi \approx <T> \times 10^{-3}",
    ],
}
_PARSER = MathTextParser("agg")


def random_latex(random: Random, rule: str = "F") -> str:
    template = random.choice(_GRAMMAR[rule])
    return re.sub("<([A-Z])>", lambda call: random_latex(random, call[1]), template)


def typeset(latex: str, math_font: str, size: float, dpi: float) -> Image.Image:
    """The formula's coverage, cut to its ink."""
    # mathtext sets \frac in the small style of running text.
    display = latex.replace(r"\frac", r"\dfrac")
    properties = FontProperties(size=size, math_fontfamily=math_font)
    mask = Image.fromarray(np.asarray(_PARSER.parse(f"${display}$", dpi, properties).image))
    return mask.crop(mask.getbbox())


def place_formula(canvas: Canvas, latex: str, mask: Image.Image, centre: float, y: float) -> Block:
    left, top = round(centre * canvas.scale - mask.width / 2), round(y * canvas.scale)
    canvas.draw.bitmap((left, top), mask, BLACK)
    box = (left, top, left + mask.width, top + mask.height)
    canvas.blocks.append(Block("formula", box, latex, 1.0, latex=latex))
    return canvas.blocks[-1]


def crop_latex(seed: int, language: Language) -> str:
    """What `formula_crop` would draw, found a hundred times faster."""
    return random_latex(Writer("formula", seed, language))


def formula_crop(seed: int, language: Language, dpi: int = DPI) -> Sample:
    """A formula alone, as it would be cut from a page."""
    writer = Writer("formula", seed, language)
    latex = random_latex(writer)
    mask = typeset(latex, writer.choice(MATH_FONTS), writer.uniform(11, 16), dpi)
    margin = writer.uniform(3, 10)
    width, height = (side * 72 / dpi + 2 * margin for side in mask.size)
    canvas = Canvas((width, height), dpi)
    place_formula(canvas, latex, mask, width / 2, margin)
    return Sample(canvas.pixels(), "formula", language, canvas.blocks)
