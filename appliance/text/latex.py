"""Generated LaTeX: written as a person would write it, and checked."""

import re
from itertools import pairwise

from appliance.text.latex_commands import (
    COMMANDS,
    ENVIRONMENTS,
    RELATIONS,
    SPACING,
    STYLES,
    TEXT,
)

NEW_ROW = "\\\\"
_UNFINISHED = {"^", "_", "\\frac", "\\sqrt", "\\right"}
_TOKEN = re.compile(
    r"\\(?:begin|end)\s*\{[^{}]*\}"
    rf"|(?:{'|'.join(map(re.escape, sorted(TEXT)))})\s*\{{[^{{}}\\$%#^]*\}}"
    r"|\\[a-zA-Z]+|\\.|\S",
    re.DOTALL,
)
_PRIMES = re.compile(r"\^\{((?:\\prime)+)\}(?!\^)")
_SIZE = re.compile(r"\\(left|right)(?![a-zA-Z])(?:\s*\.)?")
_NUMBER = re.compile(
    r"(?:(?:\\q?quad|&)\s*)+\(\s*((?:[A-Z][ .]*)?\d[\d .-]*[a-z]?)\s*\)\s*$"
    r"|\\tag\s*\{([^{}]*)\}\s*$"
)


def split_number(latex: str) -> tuple[str, str | None]:
    """The formula, and the equation number that stands apart at its end."""
    found = _NUMBER.search(latex)
    if not found:
        return latex, None
    return latex[: found.start()], f"({(found[1] or found[2]).replace(' ', '')})"


def tidy(latex: str) -> str:
    """Normalise spacing and layout.

    Models put a space round every token, and lay out rows without saying so.
    """
    tokens = _unwrap_lone_row(_trim(tokens_of(latex)))
    depths = depths_of(tokens)
    outermost = {token for token, depth in zip(tokens, depths, strict=True) if depth == 0}
    pieces = []
    for place, (token, depth) in enumerate(zip(tokens, depths, strict=True)):
        before = tokens[place - 1] if place else ""
        takes_it = before in STYLES or before in {"^", "_", "\\not"}
        if token in {"&", NEW_ROW} or (token in RELATIONS and depth == 0 and not takes_it):
            pieces.append(f" {token} ")
        elif token[0].isalpha() and re.fullmatch(r"\\[a-zA-Z]+", before):
            pieces.append(f" {token}")
        else:
            pieces.append(token)
    text = re.sub(" +", " ", "".join(pieces)).strip()
    text = _PRIMES.sub(lambda primes: "'" * primes[1].count("\\"), text)
    text = re.sub(r"(?:\\colon|(?<!\\):) ?= ?", " := ", text).strip()
    if outermost & {"&", NEW_ROW}:
        layout = "aligned" if "&" in outermost else "gathered"
        return f"\\begin{{{layout}}}{text}\\end{{{layout}}}"
    return text


def mend(latex: str) -> str:
    """Without sizes of brackets that do not pair, and without the first `}` that closes nothing."""
    sizes = [size[1] for size in _SIZE.finditer(latex)]
    if sizes.count("left") != sizes.count("right"):
        latex = _SIZE.sub(" ", latex)
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", latex):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth < 0:
            return latex[: brace.start()] + latex[brace.end() :]
    return latex


def is_valid(latex: str) -> bool:
    """Whether it says something, closes all that it opens, and uses only known commands."""
    tokens = tokens_of(latex)
    awaited: list[str] = []
    for token in tokens:
        if closer := _find_closer(token):
            if token.startswith("\\begin") and token[7:-1] not in ENVIRONMENTS:
                return False
            awaited.append(closer)
        elif _closes(token):
            if not awaited or awaited.pop() != token:
                return False
        elif token in {"$", "%", "#"} or (
            token[0] == "\\" and _strip_argument(token) not in COMMANDS
        ):
            return False
    if awaited or ("^", "^") in pairwise(tokens):  # TeX reads ^^5c as a backslash
        return False
    return count_symbols(latex) > 0 and tokens[-1] not in _UNFINISHED


def count_symbols(latex: str) -> int:
    """About how many marks it prints."""
    return sum(map(_count_marks, tokens_of(latex)))


def _strip_argument(token: str) -> str:
    """Without the name of an environment or the words of a text."""
    return token[:2] + token[2:].partition("{")[0]


def _count_marks(token: str) -> int:
    command, brace, words = token.partition("{")
    if brace and command in TEXT:
        return len(words.replace(" ", "")) - 1
    return not (token in "{}^_&" or token in SPACING or command in STYLES)


def tokens_of(latex: str) -> list[str]:
    """An environment's edge, and a run of text, are each one token."""
    return [_close_up(token) for token in _TOKEN.findall(latex)]


def _close_up(token: str) -> str:
    command, brace, rest = token.partition("{")
    if not brace or not rest:
        return token
    spelt_out = command.strip() not in TEXT or all(len(word) == 1 for word in rest.split())
    return f"{command.strip()}{{{''.join(rest.split()) if spelt_out else rest}"


def _find_closer(token: str) -> str | None:
    if token.startswith("\\begin{"):
        return token.replace("begin", "end", 1)
    return {"{": "}", "\\left": "\\right"}.get(token)


def _closes(token: str) -> bool:
    return token in {"}", "\\right"} or token.startswith("\\end{")


def depths_of(tokens: list[str]) -> list[int]:
    """How many groups are open round each token; a group's own edges lie outside it."""
    depths, depth = [], 0
    for token in tokens:
        depth -= _closes(token)
        depths.append(depth)
        depth += _find_closer(token) is not None
    return depths


def _trim(tokens: list[str]) -> list[str]:
    printing = [i for i, token in enumerate(tokens) if token not in SPACING and token != NEW_ROW]
    return tokens[printing[0] : printing[-1] + 1] if printing else []


def _unwrap_lone_row(tokens: list[str]) -> list[str]:
    """A layout of one row is only its cells, side by side. A model may also say that row twice."""
    body, between_cells = tokens, []
    if tokens[:2] == ["\\begin{array}", "{"] and "}" in tokens and _is_one_group(tokens):
        body, between_cells = tokens[tokens.index("}") + 1 : -1], ["\\quad"]
    elif tokens[:1] in (["\\begin{aligned}"], ["\\begin{gathered}"]) and _is_one_group(tokens):
        body = tokens[1:-1]
    elif "&" not in tokens and NEW_ROW not in tokens:
        return tokens
    row, *others = map(_trim, _split(_trim(body), NEW_ROW))
    if any(other != row or RELATIONS.isdisjoint(row) for other in others):  # a matrix may repeat
        return tokens
    cells = [[*between_cells, *_unbrace(cell)] for cell in _split(row, "&") if cell]
    return _trim([token for cell in cells for token in cell])


def _split(tokens: list[str], divider: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token, depth in zip(tokens, depths_of(tokens), strict=True):
        if depth == 0 and token == divider:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _unbrace(tokens: list[str]) -> list[str]:
    while tokens[:1] == ["{"] and _is_one_group(tokens):
        tokens = tokens[1:-1]
    return tokens


def _is_one_group(tokens: list[str]) -> bool:
    return _find_closer(tokens[0]) == tokens[-1] and all(depths_of(tokens)[1:-1])
