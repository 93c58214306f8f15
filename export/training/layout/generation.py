"""Generated pages and tables, each from its seed."""

from collections.abc import Sequence

from export.synthetic.layouts.business import compose_business_page, compose_receipt
from export.synthetic.layouts.design import Design
from export.synthetic.layouts.pages import compose_page
from export.synthetic.layouts.tables import PublishedTable, reset_table, table
from export.synthetic.layouts.wording import Babbler
from export.training.layout.examples import LabelledSketch, observe


def _open_babbler(topic: str, seed: int) -> Babbler:
    return Babbler(topic, seed, "en" if seed % 9 else "zh")


def generate_page(seed: int, published: Sequence[PublishedTable] = ()) -> LabelledSketch:
    random = _open_babbler("page", seed)
    if (luck := random.random()) < 0.84:
        return observe(*compose_page(random, published), seed)
    return observe(*(compose_business_page if luck < 0.96 else compose_receipt)(random), seed)


def generate_table(seed: int, published: PublishedTable | None = None) -> LabelledSketch:
    random = _open_babbler("table", seed)
    design = Design(random, 10)
    galley = reset_table(design, published) if published else None
    return observe(
        galley or table(design, random.uniform(220, 680), random.chance(0.15)), (1, 1), seed
    )
