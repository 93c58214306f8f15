"""The names of companies and people, reference codes and free text."""

import re

from appliance.fields.passage import HAN
from appliance.fields.values.currencies import MARK
from appliance.fields.values.mention import Mention

_LEGAL_WORD = r"""(?:ltd|inc|llc|llp|l\.l\.c|plc|corp|co|gmbh
    |(?-i:(?=[A-Z]))(?:limited|incorporated|corporation|company(?!\ (?:no|number|reg)\b))
    |(?-i:AG|KG|SE|UG|OHG|GbR|e\.\ ?[KV]|S\.?A\.?S\.?U?|S\.?[AL](?:\.?U)?|[BN]\.?V|L\.?P)(?!\ \d{4})
    |s\.p\.a|(?-i:SpA)|s\.?r\.?l|s\.?n\.?c|s\.?a\.?r\.?l|eurl|v\.o\.f|bvba|lt?da|d\.o\.o|d\.d
    |&\ ?co|pty|pte|pvt|sdn|bhd|berhad)(?![a-z-])"""
LEGAL_FORM = re.compile(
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
_BEFORE_LEGAL_FORM = re.compile(
    rf"""\b(?!(?i:between|and|by|with)\b)[A-Z][\w'&.-]*(?:\s(?:[A-Z&][\w'&.-]*))*$
    | (?:(?![由与和及向系为])[{HAN}]\n?|\([{HAN}]{{2,4}}\)){{4,}}$""",
    re.VERBOSE,
)
_ADDRESS = re.compile(r"\d+,? |(?i:unit|suite|flat|floor|room|p\.? ?o\.? box) \w?\d")
_ROLE = re.compile("[甲乙丙买卖供需]方|(?:[出承受转发委][租让托包卖揽运借]|买受|采购)[方人]")
_NO_NAME = re.compile(r"(?i:the|this|our|your|a)|.*[本贵该我].{0,3}")
_LONGEST_NAME = 90  # characters
_NEXT_LABEL = re.compile(rf"(?:\s|^)[^\s:]+:|[{HAN}]{{1,4}}:")

_CODE = re.compile(
    rf"""(?P<han>[{HAN}]{{1,8}}[〔\[(]\d{{4}}[〕\])]第?\d+号)
    | (?<![A-Za-z\d]) (?:(?!(?:NO|{MARK})\ )[A-Z]{{1,4}}\ (?=\d))? (?=[A-Za-z/_-]{{0,20}}\d)
      [A-Za-z\d]+(?:(?:[_.]|\ ?[-–—]\ ?|/|\ /\ (?=[A-Z]*\d))[A-Za-z\d]+)*""",
    re.VERBOSE,
)
_SHORTEST_CODE = 3  # characters; anything shorter may be a page or a till's number
_DECIMAL = re.compile(r"\d{1,3}(?:\.\d{3})+|\d+\.\d\d")
_MORE_DIGITS = re.compile(r"[ ,][A-Z]*\d[A-Z\d]*(?:\s|$)|[-/](?:\n|$)")


def has_legal_form(text: str) -> bool:
    return LEGAL_FORM.search(text) is not None


def strip_legal_form(name: str) -> str:
    form = LEGAL_FORM.search(name)
    return name[: form.start()] if form and not name[form.end() :].strip(" .") else name


def find_text(text: str) -> list[Mention]:
    """The first phrase of `text`, up to the next label."""
    start, end = _first_phrase(text)
    return [Mention(start, end, (tidy(text[start:end]),))] if end > start else []


def find_name(text: str) -> list[Mention]:
    """The name with which `text` starts. It is bare unless it ends as a business's does."""
    start, end = _first_phrase(text)
    end = min(end, start + _LONGEST_NAME)
    legal_form = LEGAL_FORM.search(text, start, end)
    if legal_form:
        end = legal_form.end()
    elif stop := _END_OF_NAME.search(text, start, end):
        end = stop.start()
    name = tidy(text[start:end])
    wordless = sum(map(str.isalpha, name)) <= max(1, len(name) / 2)
    if wordless or _LEGAL_FORM_ALONE.fullmatch(name):
        return []
    bare = not (legal_form or _TRADE.fullmatch(name))
    if bare and _ADDRESS.match(name):
        return []
    unfinished = bare and re.fullmatch(f"[{HAN}]{{5,}}", name)  # too long for a person's
    doubt = "its end may be missing" if unfinished else None
    return [Mention(start, end, (name,), bare=bare, doubt=doubt)]


def find_companies(text: str) -> list[Mention]:
    """The names in a sentence, each known by its legal form."""
    companies, position = [], 0
    for legal_form in LEGAL_FORM.finditer(text):
        name = _BEFORE_LEGAL_FORM.search(
            text, max(position, legal_form.start() - _LONGEST_NAME), legal_form.start()
        )
        position = legal_form.end()
        if name and not _NO_NAME.fullmatch(name[0]):
            role = _ROLE.match(text, name.start())
            start = role.end() if role else name.start()
            companies.append(Mention(start, position, (tidy(text[start:position]),)))
    return companies


def find_codes(text: str) -> list[Mention]:
    return [
        Mention(
            *match.span(),
            (re.sub(" ?[-–—] ?", "-", match[0]).replace(" / ", "/"),),
            bare=len(match[0]) < _SHORTEST_CODE or bool(_DECIMAL.fullmatch(match[0])),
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
