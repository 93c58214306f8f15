"""Whether the words round an amount leave it as it stands.

Rates, ranges, scales and units are written in too many ways to list, so it is the harmless words
that are listed. Any other puts the amount in doubt until a sum confirms it.
"""

import re

from appliance.fields.values.currencies import MARK
from appliance.fields.values.mention import Mention
from appliance.fields.values.numerals import CHINESE_NUMERALS, ENGLISH_NUMERALS

_GOING_ON = """only net gross in inc incl including included inclusive excl excluding exclusive ex
    payable paid due which that to for and as on at by with upon shall is was will subject the being
    hereinafter from before within under all lump fixed firm say vat tax gst ttc total subtotal"""
_HARMLESS_AFTER = re.compile(
    rf"""[^\S\t]?(?: $ | \t(?!CR\b) | [.,;](?![A-Za-z]?\d) | [。、)_] | \(?["“']
      | [-/=*|:]{{1,3}}+(?!\ ?\S) | [^\W\d]{{2,8}}:
      | (?![KMB])[A-Z*]{{1,2}}(?<!CR)(?:\t|$)  # a till's tax code
      | \(?[^\S\t]?
        (?: (?:{MARK}\ ?|[大小]写|[{CHINESE_NUMERALS}]{{2}}) | \d\d?\ ?%
          | \d[\d,.]*\ ?{MARK}?\)
          | [整正即其作] | 不?[包含] | 以?下简?称 | 税[率额]
          | (?i:(?:{"|".join([*_GOING_ON.split(), *ENGLISH_NUMERALS])})\b
            | (?:plus|\+)\ ?(?:applicable\ )?(?:vat|gst|tax|the) | (?:US\ )?dollars) ) )""",
    re.VERBOSE,
)
# These begin harmlessly, but make it a rate, a range, or a price that no longer holds.
_NOT_THE_WHOLE = re.compile(
    r""",现?(?:调整|变更|改) | [^。;\t\d]{0,8}[每按][月年季周天日]
    | (?i:[^.;\t\d]{0,24}\b(?:(?:month|week|quarter|year|annual)ly
      | (?:per|each|every)\s(?:month|week|quarter|year|annum|day)))
    | (?i:\s(?:for\ e(?:ach|very) | and\ \d+\ (?:cents?|pence) | in\ (?:thousand|million|lakh)
      | (?:is|shall\ be)\ (?:changed|amended|replaced|reduced|increased)))""",
    re.VERBOSE,
)
_LOOK_BACK = 120  # characters
_PENCE_COLUMN = re.compile(r"\t\d\d(?:\t|$)")
# Before it: a sign that stands apart, or what makes it a percentage or the base of one.
_SUSPECT_BEFORE = re.compile(r"(?:\t[-(<]\t|\t[(<]|(?<!\d)(?<!\d )%\W*|%\)? o[fn]\W*)$")
_ODD_DECIMALS = re.compile(r"\.(?:\d|\d{3,})$")  # a digit was lost, or a comma misread
# In brackets after a label, "incl. 20% VAT" leaves its meaning alone, and "this page" does not.
HARMLESS_REMARK = rf"""(?:{MARK} | [大小]写 | 不?含 | 未 | 增值 | 税率? | [甲乙]方
    | \d\ ?% | [^\w%)] | \d
    | (?i:\b(?:in|inc|incl|inkl|us|rs|included|including|inclusive|of|with|vat|gst|mwst|tax
    |taxes|all|items?|words|figures|gross|rounded|total|due|payable)\b))*+"""
_REMARK_BEFORE = re.compile(rf"\((?!{HARMLESS_REMARK}\))[^()]*\)[\s:]*$", re.VERBOSE)


def is_suspect(amount: Mention, text: str) -> bool:
    """Whether the form of `amount`, or the words round it in `text`, may change its value."""
    before, end = text[max(0, amount.start - _LOOK_BACK) : amount.start], amount.end
    return bool(
        all(map(_ODD_DECIMALS.search, amount.readings))
        or re.fullmatch(r"\d+[ :-]\d\d", text[amount.start : end])  # its point was not read
        or not _HARMLESS_AFTER.match(text, end)
        or _NOT_THE_WHOLE.match(text, end)
        or _SUSPECT_BEFORE.search(before)
        or _REMARK_BEFORE.search(before)
        or (text[amount.start] in "-–" and before.rstrip(":")[-1:].isalpha())  # it may only join
        or (text.startswith(")", end) and "(" not in before)
        or ("." not in amount.readings[0] and _PENCE_COLUMN.match(text, end))
    )
