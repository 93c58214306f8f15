"""The sizes of a model that reads crops: what its config.json says."""

from typing import Annotated, Literal

import msgspec

from appliance.models.formula.crop_input import SIDE_STEP, CropFamily, CropSettings

Count = Annotated[int, msgspec.Meta(gt=0)]
STEM_STRIDE = 4


class Architecture(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model_type: CropFamily
    format: Literal[1] = 1
    size: tuple[Count, Count]  # height and width: UniMERNet's canvas, or the most for UniRec
    # The encoder. Each stage after the first halves the map's sides and doubles its width.
    stem_width: Count
    depths: tuple[Annotated[int, msgspec.Meta(ge=0)], ...]
    heads: tuple[Count, ...] = ()  # of each stage; UniRec has no attention
    window: Count = 5
    # The decoder.
    width: Count
    layers: Count
    decoder_heads: Count
    feed_forward: Count
    vocabulary: Count
    max_tokens: Count  # of an answer, with its end token
    start_token: int = 0
    pad_token: int = 1
    end_token: int = 2

    def __post_init__(self) -> None:
        step = SIDE_STEP if self.is_unirec else self.stride
        if not self.depths or any(side % step for side in self.size):
            raise ValueError(f"there must be a stage, and `size` must be in multiples of {step}")
        if self.width % (2 * self.decoder_heads):
            raise ValueError("`width` must be a multiple of twice `decoder_heads`")
        if not self.is_unirec and (
            len(self.heads) != len(self.depths)
            or any(width % heads for width, heads in zip(self.widths, self.heads, strict=True))
        ):
            raise ValueError(f"`heads` needs a divisor of each stage's width: {self.widths}")

    @property
    def is_unirec(self) -> bool:
        return self.model_type == "unirec"

    @property
    def widths(self) -> list[int]:
        return [self.stem_width << stage for stage in range(len(self.depths))]

    @property
    def stride(self) -> int:
        return STEM_STRIDE << len(self.depths) >> 1

    @property
    def settings(self) -> CropSettings:
        return CropSettings(
            self.model_type, self.size, self.max_tokens, self.start_token, self.end_token
        )
