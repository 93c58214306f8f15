"""What the generation loop can know beforehand about DocTags."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from appliance.models.generation.loop import Syntax
from appliance.models.unified.prompt import UnifiedTask

# Tags that a box always follows.
BOXED_TAGS = (
    *("text", "title", "caption", "footnote", "formula", "list_item", "picture", "otsl", "code"),
    *("page_header", "page_footer", *(f"section_header_level_{level}" for level in range(1, 7))),
)
MOST_TABLE_ROWS = 120  # more are not legible at the size at which the model sees a page

# A crop's answer starts with the box of the whole. The last `>` is left to the model, since it
# forms one token with what follows: forcing it turns `\mu` into `u`.
_WHOLE = "<loc_0><loc_0><loc_500><loc_500"
OPENINGS: dict[UnifiedTask, str] = {
    "page": "<doctag>",
    "text": f"<doctag><text>{_WHOLE}",
    "table": f"<otsl>{_WHOLE}",
    "formula": f"<formula>{_WHOLE}",
}


class DocTagSyntax(Syntax):
    """`<text><loc_1><loc_2><loc_3><loc_4>` is about 18 tokens, of which only five are free."""

    def __init__(self, tokenizer: Tokenizer, task: UnifiedTask) -> None:
        def encode(text: str) -> list[int]:
            return list(tokenizer.encode(text, add_special_tokens=False).ids)

        self._opening = encode(OPENINGS[task])
        self._boxed = {tokenizer.token_to_id(f"<{tag}>") for tag in BOXED_TAGS}
        self._row_end = tokenizer.token_to_id("<nl>")
        self._first, self._next = encode("<loc_"), encode("><loc_")
        # Only where each coordinate is one token is it known to have ended.
        self._numbers = {tokenizer.token_to_id(str(number)) for number in range(501)}
        self._spells_boxes = encode("<loc_500><loc_") == [*self._first, *encode("500"), *self._next]
        self._spells_boxes &= None not in self._numbers

    def forced(self, tokens: Sequence[int]) -> Sequence[int]:
        if not tokens:
            return self._opening
        if not self._spells_boxes:
            return ()
        if tokens[-1] in self._boxed:
            return self._first
        if tokens[-1] in self._numbers:
            for earlier in range(3):
                tag_place = len(tokens) - 2 - len(self._first) - earlier * (len(self._next) + 1)
                if self._opens_box(tokens, tag_place):
                    return self._next
        return ()

    def most_repeats(self, cycle: Sequence[int]) -> int:
        if not self._boxed.isdisjoint(cycle):
            return 1  # no two blocks have the same box
        if self._row_end in cycle:
            return MOST_TABLE_ROWS
        return super().most_repeats(cycle)

    def _opens_box(self, tokens: Sequence[int], place: int) -> bool:
        after = list(tokens[place + 1 : place + 1 + len(self._first)])
        return place >= 0 and tokens[place] in self._boxed and after == self._first
