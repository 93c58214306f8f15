"""The names of companies and people, reference codes and free text."""

import re
from dataclasses import replace

from appliance.fields.passage import HAN
from appliance.fields.values.currencies import MARK
from appliance.fields.values.mention import Mention

_LEGAL_WORD = r"""(?:ltd|inc|llc|llp|l\.l\.c|plc|corp|co(?!\W*(?:no|reg)\b)|gmbh
    |(?-i:(?=[A-Z]))(?:limited|incorporated|corporation|company(?!\ (?:no|number|reg)\b))
    |(?-i:AG|KG|SE|UG|OHG|GbR|e\.\ ?[KV]|S\.?A\.?S\.?U?|S\.?[AL](?:\.?U)?|[BN]\.?V|L\.?P)(?!\ \d{4})
    |s\.p\.a|(?-i:SpA)|s\.?r\.?l|s\.?n\.?c|s\.?a\.?r\.?l|eurl|v\.o\.f|bvba|lt?da|d\.o\.o|d\.d
    |&\ ?co|pty|pte|pvt|[s5]\w[nm]\W{1,2}\w?hd|sdn\W{1,2}\w{2,3}|bhd|berhad
    |[s5]/[b8]|(?-i:SB|DE\ C\.?V))(?![a-z-])"""
LEGAL_FORM = re.compile(
    rf"""(?<=\S)[,.\s]{{1,3}}{_LEGAL_WORD}(?:(?:\.?\s?\(\w{{1,9}}\))?[,.\s]{{1,3}}{_LEGAL_WORD})*
    (?:(?<=ltd|inc|orp|.co|bhd|\..\.|.\..)\.)?
    | 公\s?司(?:[{HAN}]{{1,8}}?分公司)? | 事务所 | 研究[所院] | 合作社""",
    re.VERBOSE | re.IGNORECASE,
)
_LEADING_MARKS = re.compile(r"[\s:_.-]*(?:(?:\(?\d\)|\d\.|Messrs\.?|M/[sS]\.?)\s+)?")
_END_OF_NAME = re.compile(r"[\n,;。]|\s?\((?![^()]{1,6}\)\w)")
# A legal form is known even with a letter misread. `raw` keeps what was read.
_MISREAD_FORMS = {
    "SDN BHD": re.compile(
        r"(?i)(?!sdn\W+bhd)\b(?:[S5]\w[NM]\W{1,2}\wH\w|sdn\W{1,2}(?:\w?hd|b\wd|bh))\b"
    ),
    "S/B": re.compile(r"(?<= )(?:5/[B8]|S/8)$"),
    "GmbH": re.compile(r"\bG(?:rn|n)bH\b|\bGm[hd6]H\b"),
    "Inc": re.compile(r"(?<= )[l1]nc\b"),
}
_LONGEST_NAME = 90  # characters
_NEXT_LABEL = re.compile(rf"(?:\s|^)[^\s:]+:|[{HAN}]{{1,4}}:")

_CODE = re.compile(
    rf"""(?P<han>[{HAN}]{{1,8}}[〔\[(]\d{{4}}[〕\])]第?\d+号)
    | (?<![A-Za-z\d]) (?:(?!(?:NO|{MARK})\ )[A-Z]{{1,4}}\ (?=\d))? (?=[A-Za-z/_-]{{0,20}}\d)
      [A-Za-z\d]+(?:(?:[_.]|\ ?[-–—]\ ?|/|\ /\ (?=[A-Z]*\d))[A-Za-z\d]+)*""",
    re.VERBOSE,
)
_SHORTEST_CODE = 3  # characters; anything shorter may be a page or a till's number
_AMOUNT_OR_YEAR = re.compile(r"\d{1,3}(?:\.\d{3})+|\d+\.\d\d|20[0-4]\d")
_MORE_DIGITS = re.compile(r"[ ,][A-Z]*\d[A-Z\d]*(?:\s|$)|[-/](?:\n|$)")


def strip_legal_form(name: str) -> str:
    form = LEGAL_FORM.search(name)
    return name[: form.start()] if form and not name[form.end() :].strip(" .") else name


def find_text(text: str) -> list[Mention]:
    """The first phrase of `text`, up to the next label."""
    start, end = _first_phrase(text)
    return [Mention(start, end, (tidy(text[start:end]),))] if end > start else []


def find_name(text: str) -> list[Mention]:
    """The name with which `text` starts."""
    start, end = _first_phrase(text)
    end = min(end, start + _LONGEST_NAME)
    if legal_form := LEGAL_FORM.search(text, start, end):
        end = legal_form.end()
    elif stop := _END_OF_NAME.search(text, start, end):
        end = stop.start()
    worded = sum(map(str.isalpha, text[start:end])) > max(1, (end - start) / 2)
    return [replace(read_name(text[start:end]), start=start, end=end)] if worded else []


def read_name(text: str) -> Mention:
    """All of `text` as a name. It is bare unless it has a legal form."""
    name = tidy(text)
    for form, misread in _MISREAD_FORMS.items():
        name = misread.sub(form, name)
    return Mention(0, len(text), (name,), bare=not LEGAL_FORM.search(name))


def find_codes(text: str) -> list[Mention]:
    return [
        Mention(
            *match.span(),
            (re.sub(" ?[-–—] ?", "-", match[0]).replace(" / ", "/"),),
            bare=len(match[0]) < _SHORTEST_CODE or bool(_AMOUNT_OR_YEAR.fullmatch(match[0])),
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
        phrase = before if LEGAL_FORM.search(before) else ""
    return start, start + len(phrase.rstrip(" _"))
