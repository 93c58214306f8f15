"""A recipe: what to train, on what, and in which stages."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from appliance.toml_files import read_toml
from export.synthetic.sample import DPI, Kind, Language
from export.training.errors import RecipeError

SHIPPED = Path(__file__).parent / "recipes"
LABELLED = "labelled"  # in a mix, the folder that --labelled names

Part = Literal["encoder", "encoder_top", "projector", "decoder", "norms"]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Generated(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kinds: Annotated[list[Kind], Meta(min_length=1)]
    count: Annotated[int, Meta(ge=1, le=1_000_000)]
    languages: Annotated[tuple[Language, ...], Meta(min_length=1)] = ("en",)
    dpi: Annotated[int, Meta(ge=36, le=600)] = DPI
    most_tokens: Annotated[int, Meta(ge=10)] | None = None  # hardly any formula is shorter

    def __post_init__(self) -> None:
        if self.most_tokens and self.kinds != ["formula"]:
            raise ValueError('`most_tokens` goes with kinds = ["formula"]')


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    steps: Count
    batch: Count
    learning_rate: Positive
    mix: Annotated[dict[str, Positive], Meta(min_length=1)]
    warm_up: Share = 0.05  # of the steps
    final_rate: Share = 0.0  # of the learning rate, where the cosine ends
    weight_decay: Share = 0.01
    noisy: Share = 0.0
    frozen: list[Part] = []
    unfrozen: list[Part] = []  # exceptions to `frozen`
    structure_weight: Positive = 1.0
    plain: bool = False  # whether pages are answered with their text alone

    def rate_at(self, step: int) -> float:
        rising = round(self.warm_up * self.steps)
        if step < rising:
            return self.learning_rate * (step + 1) / rising
        cosine = (1 + math.cos(math.pi * (step - rising) / (self.steps - rising))) / 2
        return self.learning_rate * (self.final_rate + (1 - self.final_rate) * cosine)


class TrainingRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    role: Literal["formula", "unified"]
    stages: Annotated[list[Stage], Meta(min_length=1)] = msgspec.field(name="stage")
    model: dict[str, Any] | None = None  # the config.json of a new model
    vocabulary: Annotated[int, Meta(ge=256)] = 4096  # the most tokens that a new model learns
    generated: dict[str, Generated] = {}
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    held_out: Annotated[float, Meta(ge=0, le=0.5)] = 0.05
    optimizer: Literal["adamw", "muon"] = "adamw"
    bfloat16: bool = True
    at_once: Count = 64  # a larger batch goes through the model in pieces

    def __post_init__(self) -> None:
        if LABELLED in self.generated:
            raise ValueError(f"`{LABELLED}` is the name of the --labelled folder")
        for stage in self.stages:
            if unknown := stage.mix.keys() - {*self.generated, LABELLED}:
                raise ValueError(
                    f"the stage `{stage.name}` mixes in `{min(unknown)}`, "
                    f"but there is no [generated.{min(unknown)}]"
                )
            if stage.plain and self.role != "unified":
                raise ValueError(f"`plain`, in the stage `{stage.name}`, is for unified models")

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(name for stage in self.stages for name in stage.mix))


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def read_recipe(name: str) -> TrainingRecipe:
    """`name` is a file, or one of the shipped recipes."""
    path = SHIPPED / f"{name}.toml" if name in shipped_names() else Path(name)
    if not path.is_file():
        raise RecipeError(f"{name} is no file, and none of {', '.join(shipped_names())}")
    return read_toml(path, TrainingRecipe, RecipeError)
