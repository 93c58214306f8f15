"""A stand-in for the unified model that gives prepared answers, in turn."""

import numpy as np

from appliance.models.generation.vocabulary import DecodedText
from appliance.models.unified.prompt import UnifiedSettings


def reading(text, stop="end", sureness=1.0):
    return DecodedText([], [], stop, text, np.full(len(text), sureness, np.float32))


class ScriptedModel:
    """An answer is a text or a reading. When they run out, it finds nothing."""

    settings = UnifiedSettings(512, 4, {}, 0, 8192)

    def __init__(self, *answers):
        self.answers = [reading(a) if isinstance(a, str) else a for a in answers]
        self.requests = []

    def read(self, requests):
        self.requests += requests
        return [self.answers.pop(0) if self.answers else reading("") for _ in requests]

    def teacher_force(self, request, tokens):
        return tokens
