"""The one generation loop: greedy, in batches, with speculative decoding from a draft."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from appliance.models.generation.repetition import SHORT_PROPOSAL, CycleWatch, Drafter
from backends.contract import Decoder, Tensors
from backends.rows import MAX_ROWS, MAX_SLOTS, TRUNK, Rows, Step

Stop = Literal["end", "budget", "loop"]

# A row of dot leaders or of a wide matrix repeats itself, but not for this many tokens.
LONGEST_REAL_RUN = 200
FEWEST_LOOP_REPEATS = 4
STEPS_BETWEEN_DRAFTS = 12  # while speculating; a new draft takes half a step


class Syntax:
    """What is known of a model's output beforehand. This one knows nothing."""

    def forced(self, tokens: Sequence[int]) -> Sequence[int]:
        """The tokens that are sure to come next."""
        return ()

    def most_repeats(self, cycle: Sequence[int]) -> int:
        """How often these tokens can really be printed one after another."""
        return max(FEWEST_LOOP_REPEATS, LONGEST_REAL_RUN // len(cycle))


class Speculation(Protocol):
    """Parts of the answer, each begun for the model and written beside the others, as its draft."""

    @property
    def openings(self) -> list[list[int]]: ...

    def extend(self, logits: dict[int, NDArray[np.float32]]) -> dict[int, int]:
        """Choose the next token of these parts, and give that of each one that goes on."""

    def draft(self) -> list[int]: ...


@dataclass(frozen=True)
class GenerationJob:
    prompt: NDArray[Any]  # the decoder's input for each place: an embedding, or a token
    budget: int
    syntax: Syntax = field(default_factory=Syntax)
    draft: Sequence[int] = ()  # a likely answer; it changes the speed and not the result
    constants: Tensors = field(default_factory=dict)  # without a row axis, and alike in shape
    speculation: Speculation | None = None  # it writes the draft, if the job is decoded alone


@dataclass(frozen=True)
class Generation:
    tokens: list[int]  # without the end token; of a loop, only the first round
    probabilities: list[float]
    stop: Stop


def batches(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    """The places of jobs of like size, so that little is padded and no batch exceeds `most`."""
    waiting = sorted(range(len(sizes)), key=lambda place: -sizes[place])
    while waiting:
        count = min(MAX_ROWS, max(1, most // sizes[waiting[0]]))
        yield waiting[:count]
        del waiting[:count]


@dataclass(frozen=True)
class Generator:
    decoder: Decoder
    input_name: str
    embed: Callable[[NDArray[np.int64]], NDArray[Any]]  # tokens to the values of that input
    end_token: int

    def generate(self, jobs: Sequence[GenerationJob]) -> list[Generation]:
        """Threads may call this at once, and take turns on the decoder step by step."""
        sequences = [_Sequence(job, self.end_token) for job in jobs]
        for start in range(0, len(sequences), MAX_ROWS):
            self._decode(sequences[start : start + MAX_ROWS])
        return [Generation(s.tokens, s.probabilities, s.stop or "budget") for s in sequences]

    def teacher_force(self, job: GenerationJob, tokens: Sequence[int]) -> list[int]:
        """What the model predicts in the place of each token, given the true ones before it."""
        given = np.concatenate([job.prompt, self.embed(np.array(tokens[:-1], np.int64))])
        with closing(self._open([job])) as rows:
            valid = np.ones((1, len(given)), bool)
            step = rows.step({self.input_name: given[None]}, valid, len(tokens))
        return list(map(int, step.tokens[0]))

    def _open(self, jobs: list[GenerationJob]) -> Rows:
        names = jobs[0].constants
        constants = {name: np.stack([job.constants[name] for job in jobs]) for name in names}
        return Rows(self.decoder, len(jobs), constants)

    def _decode(self, live: list["_Sequence"]) -> None:
        with closing(self._open([sequence.job for sequence in live])) as rows:
            self._feed_prompts(rows, live)
            if len(live) == 1 and not live[0].stop and (speculation := live[0].job.speculation):
                self._advance_speculatively(rows, live[0], speculation)
            while going := [row for row, sequence in enumerate(live) if not sequence.stop]:
                if len(going) < len(live):
                    rows.keep(going)
                    live = [live[row] for row in going]
                if not self._advance(rows, live):
                    return

    def _feed_prompts(self, rows: Rows, live: list["_Sequence"]) -> None:
        prompts = [
            np.concatenate([s.job.prompt, self.embed(np.array(s.take(len(s.tokens)), np.int64))])
            for s in live
        ]
        longest = max(map(len, prompts))
        padded = np.zeros((len(live), longest, *prompts[0].shape[1:]), prompts[0].dtype)
        valid = np.zeros((len(live), longest), bool)
        for row, prompt in enumerate(prompts):
            padded[row, -len(prompt) :] = prompt
            valid[row, -len(prompt) :] = True
        step = rows.step({self.input_name: padded}, valid)
        for row, sequence in enumerate(live):
            sequence.accept(step.choices(row), [])

    def _advance_speculatively(
        self, rows: Rows, sequence: "_Sequence", speculation: Speculation
    ) -> None:
        """Each part is a branch of the one row, and rides in the steps that the answer takes."""
        openings = dict(enumerate(speculation.openings, TRUNK + 1))
        fed = [(branch, token) for branch, opening in openings.items() for token in opening[:-1]]
        self._step_branches(rows, fed, 1)
        going = {branch: opening[-1] for branch, opening in openings.items()}
        for count in itertools.count(1):
            if not going or sequence.stop:
                return
            proposal = sequence.propose(MAX_SLOTS - rows.slots - sequence.unfed)[:SHORT_PROPOSAL]
            fed = [(TRUNK, token) for token in sequence.take(sequence.unfed) + proposal]
            own = 1 + len(proposal)
            step = self._step_branches(rows, [*fed, *going.items()], own + len(going))
            rows.rewind([sequence.accept(step.choices(0), proposal)])
            logits = {b - 1: each for b, each in zip(going, step.logits[0, own:], strict=True)}
            going = {part + 1: token for part, token in speculation.extend(logits).items()}
            if not going or count % STEPS_BETWEEN_DRAFTS == 0:
                sequence.expect(speculation.draft())

    def _step_branches(self, rows: Rows, fed: list[tuple[int, int]], scored: int) -> Step:
        branches, tokens = zip(*fed, strict=True)
        inputs = {self.input_name: self.embed(np.array([tokens], np.int64))}
        return rows.step(inputs, np.ones((1, len(fed)), bool), scored, branches)

    def _advance(self, rows: Rows, live: list["_Sequence"]) -> bool:
        """One step, unless the cache is full. No row is padded, so a batch wastes nothing."""
        width = min(sequence.unfed for sequence in live)
        # A batch already shares each read of the weights, which is all that a proposal would gain.
        proposal = live[0].propose(MAX_SLOTS - rows.slots - width) if len(live) == 1 else []
        if rows.slots + width > MAX_SLOTS:
            return False
        fed = np.array([sequence.take(width) + proposal for sequence in live], np.int64)
        valid = np.ones(fed.shape, bool)
        step = rows.step({self.input_name: self.embed(fed)}, valid, 1 + len(proposal))
        rows.rewind([each.accept(step.choices(row), proposal) for row, each in enumerate(live)])
        return True


class _Sequence:
    """One answer as it grows. Its last `unfed` tokens are not yet in the decoder's cache."""

    def __init__(self, job: GenerationJob, end_token: int) -> None:
        self.job = job
        self.tokens: list[int] = []
        self.probabilities: list[float] = []
        self.stop: Stop | None = None
        self._end_token = end_token
        self._fed = 0
        self._cycles = CycleWatch()
        self._drafter = Drafter(job.draft)
        self._append_forced()

    @property
    def unfed(self) -> int:
        return len(self.tokens) - self._fed

    def take(self, count: int) -> list[int]:
        self._fed += count
        return self.tokens[self._fed - count : self._fed]

    def expect(self, draft: Sequence[int]) -> None:
        self._drafter = Drafter(draft)
        for token in self.tokens:
            self._drafter.add(token)

    def propose(self, free_slots: int) -> list[int]:
        """A wrong proposal keeps its slots, so it gets none that the answer may need."""
        if self.unfed > 1:
            return []  # forced tokens match every earlier use, and tell nothing of what follows
        left = self.job.budget - len(self.tokens) - 1
        return self._drafter.propose()[: max(0, min(left, free_slots - left))]

    def accept(self, predicted: Iterator[tuple[int, float]], proposal: list[int]) -> int:
        """Take predictions while they follow the proposal; give how much of it was wrong."""
        if self.unfed:
            return 0
        right = 0
        for token, probability in predicted:
            self._append(token, probability)
            if self.stop or right == len(proposal) or token != proposal[right]:
                break
            right += 1
        self._fed += right
        self._append_forced()
        return len(proposal) - right

    def _append_forced(self) -> None:
        for token in self.job.syntax.forced(self.tokens):
            self._append(token, 1.0)

    def _append(self, token: int, probability: float) -> None:
        if self.stop:
            return
        if token == self._end_token:
            self.stop = "end"
            return
        self.tokens.append(token)
        self.probabilities.append(probability)
        self._drafter.add(token)
        period, repeats = self._cycles.add(token)
        if repeats > 1 and repeats > self.job.syntax.most_repeats(self.tokens[-period:]):
            surplus = period * (repeats - 1)
            del self.tokens[-surplus:], self.probabilities[-surplus:]
            self.stop = "loop"
        elif len(self.tokens) >= self.job.budget:
            self.stop = "budget"
