"""A tagged PDF's own structure, used as far as it agrees with the page."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from appliance.document import BlockType
from appliance.geometry.boxes import Boxes, boxes_of, centred_in, shared_width
from appliance.intake.scan import TaggedLine
from appliance.layout.graph import Numbers
from appliance.layout.network import Prediction
from appliance.layout.region import Region

UNTAGGED = -1
# Of the pairs of neighbouring lines, this share must be tagged, and joined or parted as we would.
LEAST_AGREEMENT = 0.75
TAG_VOTE = 5.0  # log-odds. Only what the network is very sure of stands against a tag.


def find_owners(lines: Boxes, boxes: Boxes) -> Numbers:
    """For each line, the number of the smallest box that holds its centre."""
    owners = np.full(len(lines), UNTAGGED)
    for number in (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).argsort()[::-1]:
        owners[centred_in(lines, boxes[number])] = number
    return owners


def match_tags(tags: list[TaggedLine], lines: Boxes, found: Prediction) -> list[TaggedLine | None]:
    """Each line's tag. None has one if the tags are of some other page than the one we see."""
    own = [None if n == UNTAGGED else tags[n] for n in find_owners(lines, boxes_of(tags))]
    votes = _vote_on_pairs(own, found)
    agreed = (votes * found.relations[:, 0] > 0).sum() >= LEAST_AGREEMENT * len(votes)
    return own if agreed else [None] * len(own)


def add_tag_votes(
    found: Prediction, tags: list[TaggedLine | None], kinds: tuple[BlockType, ...]
) -> Prediction:
    """Authors leave much tagged as a plain paragraph, so that tag says nothing of the kind."""
    said = [[tag is not None and kind == tag.kind != "text" for kind in kinds] for tag in tags]
    relations = found.relations + TAG_VOTE * _vote_on_pairs(tags, found)[:, None]
    return replace(
        found, lines=found.lines + 2 * TAG_VOTE * np.array(said, np.float32), relations=relations
    )


def _vote_on_pairs(tags: list[TaggedLine | None], found: Prediction) -> Numbers:
    first, second = np.array([tag.block if tag else UNTAGGED for tag in tags])[found.pairs.T]
    return np.asarray(np.where(first == second, 1, -1) * (np.minimum(first, second) != UNTAGGED))


def choose_tags(tags: list[TaggedLine | None]) -> tuple[TaggedLine, ...]:
    """Those of the block that has most of a region's lines."""
    ((block, _),) = Counter(tag and tag.block for tag in tags).most_common(1)
    return tuple(dict.fromkeys(tag for tag in tags if tag and tag.block == block))


def follow_tags(regions: list[Region]) -> list[Region]:
    """Tagged regions change places among themselves, unless the tags would read up a column."""
    ranked = sorted(
        ((region.tag.block, number) for number, region in enumerate(regions) if region.tag)
    )
    tagged = [replace(regions[number], order_confidence=1.0) for _, number in ranked]
    if any(
        b.bbox[3] <= a.bbox[1] and shared_width(a.bbox, b.bbox) > 0 for a, b in pairwise(tagged)
    ):
        return regions
    return [tagged.pop(0) if region.tag else region for region in regions]
