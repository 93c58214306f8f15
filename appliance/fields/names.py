"""The names of companies and people, reference codes and free text."""

import re

from appliance.fields.mention import Mention
from appliance.fields.passage import HAN

_LEGAL_WORD = r"""(?:ltd|inc|llc|llp|l\.l\.c|plc|corp|co|gmbh
    |(?-i:(?=[A-Z]))(?:limited|incorporated|corporation|company)
    |(?-i:AG|S\.A|B\.V|N\.V|S\.p\.A|S\.r\.l|L\.?P)|sarl|pty|pte|pvt|sdn|bhd|berhad)(?![a-z-])"""
_LEGAL_FORM = re.compile(
    rf"""(?<=\S)(?:[,.\s]{{1,3}}{_LEGAL_WORD})+(?:(?<=ltd|inc|orp|.co|bhd|\..\.|.\..)\.)?
    | 公\s?司(?:[{HAN}]{{1,8}}?分公司)? | 事务所 | 研究[所院] | 合作社""",
    re.VERBOSE | re.IGNORECASE,
)
_LEGAL_FORM_ALONE = re.compile(
    rf"(?:{_LEGAL_WORD}[,.\s]*)+ | (?:股份)?有?限?责?任?公司", re.VERBOSE | re.IGNORECASE
)
_TRADE = re.compile(
    r"\D+(?:market|mart|stores?|shop|caf[eé]|restaurant|bakery|pharmacy|hardware|hotel"
    r"|超市|店|商行|商场|餐厅|药房|酒楼|大学|学院|学校|医院|银行|中心|集团|局|厂)",
    re.IGNORECASE,
)
_LEADING_MARKS = re.compile(r"[\s:_.-]*(?:(?:\(?\d\)|\d\.|Messrs\.?|M/[sS]\.?)\s+)?")
_END_OF_NAME = re.compile(r"[\n,;。]|\s?\((?![^()]{1,6}\)\w)")
_LONGEST_NAME = 90  # characters
_NEXT_LABEL = re.compile(rf"(?:\s|^)[^\s:]+:|[{HAN}]{{1,4}}:")

_CODE = re.compile(
    rf"""(?P<han>[{HAN}]{{1,8}}[〔\[(]\d{{4}}[〕\])]第?\d+号)
    | (?<![A-Za-z\d]) (?:(?!NO\ )[A-Z]{{1,4}}\ (?=\d))? (?=[A-Za-z/_-]{{0,20}}\d)
      [A-Za-z\d]+(?:(?:[-/_.]|\ -|-\ |\ -\ )[A-Za-z\d]+)*""",
    re.VERBOSE,
)
_SHORTEST_CODE = 3  # characters; anything shorter may be a page or a till's number
_MORE_DIGITS = re.compile(r" \d+(?:\s|$)")


def has_legal_form(text: str) -> bool:
    return _LEGAL_FORM.search(text) is not None


def find_text(text: str) -> list[Mention]:
    """The first phrase of `text`, up to the next label."""
    start, end = _first_phrase(text)
    return [Mention(start, end, (tidy(text[start:end]),))] if end > start else []


def find_name(text: str) -> list[Mention]:
    """The name with which `text` starts. It is bare unless it ends as a business's does."""
    start, end = _first_phrase(text)
    end = min(end, start + _LONGEST_NAME)
    legal_form = _LEGAL_FORM.search(text, start, end)
    if legal_form:
        end = legal_form.end()
    elif stop := _END_OF_NAME.search(text, start, end):
        end = stop.start()
    name = tidy(text[start:end])
    wordless = sum(map(str.isalpha, name)) <= max(1, len(name) / 2)
    if wordless or _LEGAL_FORM_ALONE.fullmatch(name):
        return []
    bare = not (legal_form or _TRADE.fullmatch(name))
    unfinished = bare and re.fullmatch(f"[{HAN}]{{5,}}", name)  # too long for a person's
    doubt = "its end may be missing" if unfinished else None
    return [Mention(start, end, (name,), bare=bare, doubt=doubt)]


def find_codes(text: str) -> list[Mention]:
    return [
        Mention(
            *match.span(),
            (re.sub(" ?- ?", "-", match[0]),),
            bare=len(match[0]) < _SHORTEST_CODE,
            doubt="more digits follow it" if _MORE_DIGITS.match(text, match.end()) else None,
        )
        for match in _CODE.finditer(text)
    ]


def tidy(text: str) -> str:
    """Single spaces between words, and none between Chinese characters."""
    return re.sub(f"(?<=[{HAN}]) (?=[{HAN}])", "", " ".join(text.split()))


def _first_phrase(text: str) -> tuple[int, int]:
    marks = _LEADING_MARKS.match(text)
    start = marks.end() if marks else 0
    phrase = text[start:].partition("\t")[0]
    if label := _NEXT_LABEL.search(phrase):
        # A colon with no name of a company before it makes the whole phrase another's label.
        before = phrase[: label.end()]
        phrase = before if has_legal_form(before) else ""
    return start, start + len(phrase.rstrip(" _"))
