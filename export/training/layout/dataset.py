"""What each network learns from, and how large it is."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np

from appliance.scoring import Weights
from export.synthetic.layouts.tables import PublishedTable
from export.training.layout.examples import LabelledSketch, augment
from export.training.layout.fitting import NetworkShape, fit_cut_scorer, fit_ensemble
from export.training.layout.generation import generate_page, generate_table
from export.training.layout.real import cut_out_tables
from export.training.layout.targets import make_block_example, make_cut_examples, make_grid_example

# Real pages are few, so they are repeated until they make up these shares of the generated ones.
TAGGED_SHARE, LABELLED_SHARE = 0.085, 0.05
MOST_REPEATS = 16
CUT_STEPS = 3  # for each step of a graph network, which costs far more


@dataclass(frozen=True)
class LayoutDataset:
    seeds: range  # of the generated pages
    published: list[PublishedTable]
    tagged: list[LabelledSketch]
    labelled: list[LabelledSketch]

    def fit_blocks(self, steps: int, seed: int) -> Weights:
        examples = [make_block_example(generate_page(n, self.published)) for n in self.seeds]
        for pages, share in ((self.tagged, TAGGED_SHARE), (self.labelled, LABELLED_SHARE)):
            repeated = pages * self._count_repeats(len(pages), share)
            examples += [make_block_example(augment(page, n)) for n, page in enumerate(repeated)]
        return fit_ensemble(examples, NetworkShape(96, 4, 3, one_of=True), steps, seed)

    def fit_order(self, steps: int, seed: int) -> Weights:
        pages = ((generate_page(n, self.published), n) for n in self.seeds)
        cuts = (cut for page, n in pages for cut in make_cut_examples(page, n))
        features, right = zip(*cuts, strict=True)
        return fit_cut_scorer(np.vstack(features), np.hstack(right), CUT_STEPS * steps, seed)

    def fit_grids(self, steps: int, seed: int) -> Weights:
        """Every other table is a published one."""
        sources = cycle([one for table in self.published for one in (None, table)] or [None])
        examples = [make_grid_example(generate_table(n, next(sources))) for n in self.seeds]
        real = [make_grid_example(table) for page in self.tagged for table in cut_out_tables(page)]
        examples += real * self._count_repeats(len(real), LABELLED_SHARE)
        return fit_ensemble(examples, NetworkShape(64, 4, 2, one_of=False), steps, seed)

    def _count_repeats(self, count: int, share: float) -> int:
        return min(MOST_REPEATS, max(1, round(share * len(self.seeds) / max(1, count))))
