"""What a self-test reports. A finding gives scores and never a document's text."""

from typing import Literal

import msgspec

Grade = Literal["PASS", "WARN", "FAIL"]
MILDEST_FIRST: tuple[Grade, ...] = ("PASS", "WARN", "FAIL")


class Finding(msgspec.Struct):
    name: str
    status: Grade
    detail: str
    advice: str = ""

    def __post_init__(self) -> None:
        if self.status == "PASS":
            self.advice = ""

    def __str__(self) -> str:
        return f"{self.status}  {self.name:16}{self.detail}{self.advice and '. '}{self.advice}"


class Report(msgspec.Struct, kw_only=True):
    version: int = 1
    status: Grade
    via: Literal["daemon", "process"]
    checks: list[Finding]


def grade_score(value: float, passes: float, warns: float) -> Grade:
    return "PASS" if value >= passes else "WARN" if value >= warns else "FAIL"


def worst(*grades: Grade) -> Grade:
    return max(grades, key=MILDEST_FIRST.index)
