"""Examples, named at once and drawn only when needed; and those that the generator makes."""

import zlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count, islice, product
from random import Random

from appliance.document import Block, BlockType
from appliance.pixels import to_grey
from appliance.text.latex import tokens_of
from export.gate.labelled_pages import HELD_OUT_SEED, LabelledPage, label_crop
from export.synthetic import Kind, Language, generate
from export.synthetic.formulas import crop_latex
from export.training.errors import RecipeError
from export.training.recipe import Generated

# Past the seeds of calibration's crops and of the gate, which must not have been learnt.
FIRST_SEED = 2 * HELD_OUT_SEED

# The blocks that a model reads from their crops; None where it reads whole pages.
Reads = Collection[BlockType] | None


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    load: Callable[[], LabelledPage]
    latex: str | None = None  # of a lone formula

    def is_held_out(self, share: float) -> bool:
        """A formula goes by its LaTeX, so that no other picture of it is learnt either."""
        return is_held_out(self.latex or self.name, share)


def is_held_out(identity: str, share: float) -> bool:
    return zlib.crc32("".join(identity.split()).encode()) < share * 2**32


def cut_out(page: LabelledPage, block: Block) -> LabelledPage:
    return label_crop(*LabelledPage(page.pixels, [block]).crops(block.type)[0])


def generate_examples(wanted: Generated, reads: Reads) -> list[Example]:
    return list(islice(_enumerate_examples(wanted, reads), wanted.count))


def _enumerate_examples(wanted: Generated, reads: Reads) -> Iterator[Example]:
    for seed in count(FIRST_SEED):
        for language, kind in product(wanted.languages, wanted.kinds):
            latex = crop_latex(seed, language) if kind == "formula" else None
            if not (latex and wanted.most_tokens and len(tokens_of(latex)) > wanted.most_tokens):
                draw = partial(_draw, kind, seed, language, wanted.dpi, reads)
                yield Example(f"{kind} {seed} {language}", draw, latex)


def _draw(kind: Kind, seed: int, language: Language, dpi: int, reads: Reads) -> LabelledPage:
    sample = generate(kind, seed, language, dpi=dpi)
    if kind == "formula":
        return label_crop(to_grey(sample.pixels), sample.blocks[0])
    if kind == "table" and (reads is None or "table" in reads):
        return label_crop(sample.pixels, sample.blocks[0])
    page = LabelledPage(sample.pixels, sample.blocks)
    if reads is None:
        return page
    if readable := [block for block in page.blocks if block.type in reads]:
        return cut_out(page, Random(seed).choice(readable))
    raise RecipeError(f"a generated {kind} holds nothing that this model reads: leave the kind out")
