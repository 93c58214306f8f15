"""Stacks dealt from labelled files that are already read: cuts, kinds, time and memory.

python -m benchmarks.splitting CACHE FOLDER... [--leave-out LIST] [--memory]
"""

import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from resource import RUSAGE_SELF, getrusage
from statistics import mean

import msgspec
import typer

from appliance.document import Page
from appliance.documents.splitting.cuts import Splitter
from appliance.documents.splitting.site_kinds import SiteKinds
from appliance.options import Options
from appliance.pipeline import finish_document
from export.training.scorers import flags
from export.training.splitting.training import read_labelled

STACKS = 100
DOCUMENTS = 6  # in a stack
LONGEST = 4  # pages of a document

Pile = list[tuple[str, list[Page]]]


def feed(dealt: Pile) -> Iterator[Page]:
    """Fresh copies, one at a time, as the worker takes them from the spool."""
    for index, page in enumerate(page for _, pages in dealt for page in pages):
        copy = msgspec.json.decode(msgspec.json.encode(page), type=Page)
        copy.index = index
        yield copy


def deal(piles: list[Pile], random: Random) -> Pile:
    dealt: Pile = []
    while len(dealt) < DOCUMENTS:
        document = random.choice(random.choice(piles))
        dealt += [document] * all(document is not other for other in dealt)
    return dealt


def score_cuts(piles: list[Pile]) -> None:
    random, splitter = Random(0), Splitter(SiteKinds.find())
    cuts, kinds, seconds = [], [], []
    for dealt in (deal(piles, random) for _ in range(STACKS)):
        pages, began = list(feed(dealt)), time.process_time()
        found = {tuple(p.index for p in r.pages): r.name_kind()[0] for r in splitter.split(pages)}
        seconds.append((time.process_time() - began) / len(pages))
        indices = iter(range(len(pages)))
        wanted = {tuple(next(indices) for _ in own): kind for kind, own in dealt}
        cuts.append(2 * len(wanted.keys() & found.keys()) / (len(wanted) + len(found)))
        kinds.append(2 * len(wanted.items() & found.items()) / (len(wanted) + len(found)))
    print(
        f"F1 {mean(cuts):.3f}, with kinds {mean(kinds):.3f}; {1000 * mean(seconds):.1f} ms a page"
    )


def measure_memory(piles: list[Pile], sheets: int) -> None:
    random, dealt = Random(0), Pile()
    while sum(len(pages) for _, pages in dealt) < sheets:
        dealt += deal(piles, random)
    began = time.process_time()
    summary = finish_document(feed(dealt), Options(split=True))
    seconds, peak = time.process_time() - began, getrusage(RUSAGE_SELF).ru_maxrss / 1e3
    results = len(msgspec.json.encode(summary)) / 1e6
    print(f"{sheets} sheets: {seconds:.0f} s, a peak of {peak:.0f} MB, {results:.1f} MB of JSON")


def main(
    cache: Path, folders: list[Path], leave_out: flags.LeaveOut = None, memory: bool = False
) -> None:
    reader = flags.open_reader(cache, None, leave_out)
    read = (read_labelled(reader, folder) for folder in folders)
    piles = [[one for one in pile if len(one[1]) <= LONGEST] for pile in read]
    score_cuts(piles)
    for sheets in (200, 2000) if memory else ():
        measure_memory(piles, sheets)


if __name__ == "__main__":
    typer.run(main)
