"""What a fragment's text says about it, as named features."""

import re

from appliance.text.script import HAN

LEXICAL = ": "  # in the name of every feature that quotes the text

_TOKEN = re.compile(f"[{HAN}]|[^\\W\\d_{HAN}]+")
_RUN = re.compile(r"(.)\1+")
_HAN = re.compile(f"[{HAN}]")
_EDGE = 4  # tokens at either end that are quoted
_SHAPES = str.maketrans(
    dict.fromkeys("0123456789", "9")
    | dict.fromkeys("abcdefghijklmnopqrstuvwxyzäöüéèàçß", "a")
    | dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÜÉ", "A")
    | dict(zip("：？（），。；☑€£¥￥", ":?(),.;☐$$$$", strict=True))
)


def describe_text(text: str) -> list[str]:
    shape = _HAN.sub("字", text.translate(_SHAPES))
    runs, tokens = _RUN.sub(r"\1", shape), _TOKEN.findall(text.lower())
    features = [
        f"starts {runs[:1]}",
        f"starts so {runs[:3]}",
        f"ends {runs[-1:]}",
        f"ends so {runs[-3:]}",
        f"length {min(len(text), 5 + len(text).bit_length())}",
        f"words {min(text.count(' '), 7)}",
        f"digits {(4 * shape.count('9') + len(shape) - 1) // len(shape)}",
        f"case {'A' in runs} {'a' in runs} {' a' in runs} {'字' in runs}",
    ]
    if tokens:
        ends = tokens if len(tokens) <= 2 * _EDGE else tokens[:_EDGE] + tokens[-_EDGE:]
        features += [f"first: {tokens[0]}", f"last: {tokens[-1]}", f"suffix: {tokens[-1][-3:]}"]
        features += [f"opens: {''.join(tokens[:2])}", f"closes: {''.join(tokens[-2:])}"]
        features += [f"word: {token}" for token in dict.fromkeys(ends)]
    return features
