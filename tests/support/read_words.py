"""Words as the reader gives them, with their evidence."""

from appliance.ocr.lines import EVIDENCE
from appliance.text.doubt import ReadWord


def read_word(text, row=0, risk=0.0):
    """Alone on its row, in clear print. `risk` is the chance of a rival digit."""
    seen = {
        **dict.fromkeys(EVIDENCE, 0.0),
        **dict.fromkeys(["any", "other_digit", "summed_risk"], risk),
        **dict.fromkeys(["starts_line", "ends_line", "widest_gap"], 1.0),
        "line_confidence": 1 - risk / len(text),
        "height": 28,
        "pitch": 0.45,
        "contrast": 200,
    }
    box = (200 - 12 * len(text), 30 * row, 200, 30 * row + 24)
    return ReadWord(text, box, 1 - risk, evidence=tuple(seen.values()))
