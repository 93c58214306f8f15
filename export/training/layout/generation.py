"""Generated pages and tables, each from its seed."""

from collections.abc import Sequence
from functools import partial

from export.synthetic.layouts.business import compose_business_page, compose_receipt
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.pages import compose_page, compose_spread
from export.synthetic.layouts.slides import compose_slide
from export.synthetic.layouts.tables import PublishedTable, table, typeset_published
from export.synthetic.layouts.wording import Babbler
from export.training.layout.examples import LabelledSketch, simulate_reading


def _open_babbler(topic: str, seed: int) -> Babbler:
    return Babbler(topic, seed, "en" if seed % 7 else "zh")


def generate_page(seed: int, published: Sequence[PublishedTable] = ()) -> LabelledSketch:
    random = _open_babbler("page", seed)
    report, spread = (partial(one, published=published) for one in (compose_page, compose_spread))
    (compose,) = random.choices(
        (report, spread, compose_slide, compose_business_page, compose_receipt), (74, 2, 8, 13, 3)
    )
    return simulate_reading(*compose(random), seed)


def generate_table(seed: int, published: PublishedTable | None = None) -> LabelledSketch:
    random = _open_babbler("table", seed)
    design = Design(random, 10)
    galley = typeset_published(design, published) if published else None
    return simulate_reading(
        galley or table(design, random.uniform(220, 680), random.chance(0.15)), (1, 1), seed
    )
