"""Generated Chinese contracts: character errors, and the parties and amounts under a seal."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from appliance.document import Block, Page, Word
from appliance.geometry.boxes import grown, height_of, share_inside, window
from appliance.models.loader import Models
from appliance.pixels import to_grey
from benchmarks.harness import make_parser, open_models, read_image, squeeze
from export.gate.measures import character_error
from export.synthetic import Sample, degrade
from export.synthetic.pages.contract import contract
from export.synthetic.seal import SealInk

MOST_DEGRADATION = 0.6  # pages go from nearly clean to this in even steps
RESOLUTIONS = (150, 200, 300)
SLACK = 0.2  # of a true word's height: how far round it the reading may lie
LEAST_INSIDE = 0.2  # of a read word; it may run on past the value
AMOUNT = r"\d[\d,]*\.\d\d|[壹贰叁肆伍陆柒捌玖拾][零壹贰叁肆伍陆柒捌玖拾佰仟万亿元角分]{2,}整?"


@dataclass(frozen=True)
class Value:
    """A party or an amount, by the positions of its words among those of the page."""

    text: str
    positions: list[int]


def words_of(blocks: list[Block]) -> list[Word]:
    return [word for block in blocks for line in block.lines for word in line.words]


def values_under_seal(sealed: Sample, clean: Sample) -> Iterator[Value]:
    words = words_of(sealed.blocks)
    stamped = (sealed.pixels != clean.pixels).any(axis=2)
    texts = [squeeze(word.text) for word in words]
    owners = np.repeat(np.arange(len(words)), [len(text) for text in texts])
    parties = (re.escape(squeeze(sealed.fields[name])) for name in ("party_a", "party_b"))
    for found in re.finditer("|".join([*parties, AMOUNT]), "".join(texts)):
        positions = sorted(set(owners[found.start() : found.end()].tolist()))
        if any(stamped[window(words[position].bbox)].any() for position in positions):
            yield Value(found[0], positions)


def judge_value(value: Value, sample: Sample, page: Page) -> str:
    """`right`, `flagged` or `wrong`. A flag counts only on the value's own words or block."""
    truth = words_of(sample.blocks)
    boxes = [truth[position].bbox for position in value.positions]
    places = [grown(box, SLACK * height_of(box)) for box in boxes]
    body = [block for block in page.blocks if block.type != "comment"]
    there = [
        w for w in words_of(body) if any(share_inside(w.bbox, p) > LEAST_INSIDE for p in places)
    ]
    if re.search(
        rf"(?<![\d,]){re.escape(value.text)}(?!\d)", squeeze("".join(w.text for w in there))
    ):
        return "right"
    holders = [block for block in body if any(share_inside(box, block.bbox) > 0.5 for box in boxes)]
    flagged = any(word.doubtful for word in there) or any(block.review for block in holders)
    return "flagged" if flagged and page.review else "wrong"


def measure(models: Models, ink: SealInk | None, count: int, first_seed: int) -> str:
    pairs, whole, outcomes, flagged = [], [], Counter[str](), 0
    for number in range(count):
        seed, dpi = first_seed + number, RESOLUTIONS[number % len(RESOLUTIONS)]
        drawn = contract(seed, "zh", dpi, ink)
        sample = degrade(drawn, MOST_DEGRADATION * (number + 1) / count, seed)
        page = read_image(models, to_grey(sample.pixels) if ink == "grey" else sample.pixels)
        body = [block for block in page.blocks if block.type != "comment"]
        pairs.append((sample.text, replace(sample, blocks=body).text))
        whole.append((sample.text, "\n".join(block.text for block in body)))
        flagged += bool(page.review)
        if ink:
            values = values_under_seal(drawn, contract(seed, "zh", dpi))
            outcomes.update(judge_value(value, sample, page) for value in values)
    report = f"{ink or 'no'} seal: cer {character_error(pairs) / 100:.4f}"
    report += f" ({character_error(whole) / 100:.4f} counting what was typed as header or footer)"
    report += f", {flagged} of {count} pages flagged"
    if total := outcomes.total():
        counts = ", ".join(f"{outcomes[name]} {name}" for name in ("right", "flagged", "wrong"))
        safe = 1 - outcomes["wrong"] / total
        report += f"; under the seal {counts}: {safe:.1%} right or flagged"
    return report


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--pages", type=int, default=100, help="without a seal")
    parser.add_argument("--sealed", type=int, default=50, help="for each of red and grey")
    parser.add_argument("--seed", type=int, default=5000)
    arguments = parser.parse_args()
    models = open_models(arguments)
    runs: list[tuple[SealInk | None, int]] = [
        (None, arguments.pages),
        ("red", arguments.sealed),
        ("grey", arguments.sealed),
    ]
    for ink, count in runs:
        if count:
            print(measure(models, ink, count, arguments.seed), flush=True)


if __name__ == "__main__":
    main()
