"""Why a word may be misread. Any step can raise a doubt; `ocr.confidence` alone judges them."""

from collections.abc import Callable
from enum import IntFlag, auto

from msgspec.structs import astuple, replace

from appliance.document import Block, Reason, Word


class Doubt(IntFlag):
    NONE = 0
    PASSES_DISAGREE = auto()  # the reader's passes read a number differently
    MODELS_DISAGREE = auto()  # so did the reader and UniRec
    LOOKALIKE = auto()  # a digit that was first taken for a letter, as in 1O.5
    UNSURE_GAP = auto()  # a space between digits, which may be a point or nothing
    RESTORED_POINT = auto()  # a gap in an amount, where its column has the point
    SIGN_FROM_INK = auto()  # a minus sign that only its shape shows
    STACKED = auto()  # digits under each other, which may be a column of quantities
    COVERED = auto()  # by a stamp or a pen
    SMALL_DECIMAL = auto()  # 984.0⁴, which may be 984.04
    LOST_STROKE = auto()  # on a standard fax, a character that may be another less its bar


class ReadWord(Word):
    """A word while its page is being read. It never leaves the engine."""

    doubts: Doubt = Doubt.NONE
    evidence: tuple[float, ...] = ()  # of `ocr.lines.EVIDENCE`, if the reader gave the word


def doubts_of(word: Word) -> Doubt:
    return word.doubts if isinstance(word, ReadWord) else Doubt.NONE


def raise_doubt(word: Word, doubt: Doubt) -> ReadWord:
    return replace(ReadWord(*astuple(word)), doubts=doubts_of(word) | doubt)


def plain_word(word: Word, confidence: float) -> Word:
    """The word at that confidence, with its doubts dropped."""
    return replace(Word(*astuple(word)[: len(Word.__struct_fields__)]), confidence=confidence)


def words_in(block: Block) -> list[Word]:
    return [word for line in block.lines for word in line.words]


def map_words(block: Block, change: Callable[[Word], Word]) -> Block:
    """The block with each word changed in something other than its text."""
    lines = [replace(line, words=list(map(change, line.words))) for line in block.lines]
    return replace(block, lines=lines)


def flag_block(block: Block, *reasons: Reason) -> Block:
    """The block with these further reasons why a person should look at it."""
    return replace(block, review=list(dict.fromkeys([*block.review, *reasons])))
