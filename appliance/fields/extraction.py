"""From a document's pages to its fields and line items."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import msgspec

from appliance.document import Field, Page
from appliance.fields.candidates import capture
from appliance.fields.catalogue import find_locale, find_profile
from appliance.fields.confidence import LIKELY_SHARE, Calibration
from appliance.fields.contests import Contests
from appliance.fields.hints import Hint
from appliance.fields.judgement import Judgement
from appliance.fields.line_items.cells import find_items
from appliance.fields.profile import Profile, blank_field
from appliance.fields.ranking import rank
from appliance.fields.text import DocumentText
from appliance.options import Options
from appliance.scoring import Network, find_weights, load_weights, read_weights

NETWORK, CALIBRATION = "fields", "field_confidence"  # the names of their weights

_CLEAR = 0.95  # the confidence from which a word's currency mark is no speck

Found = tuple[dict[str, Field], list[dict[str, Field]]]


@lru_cache(maxsize=1)
def _read_network(path: Path) -> Network:
    return Network(read_weights(path))


def open_network() -> Network:
    return _read_network(find_weights(NETWORK))


def extract(pages: Iterable[Page], options: Options) -> Found:
    """The fields and the line items that the profile named in `options` describes."""
    if options.fields is None:
        return {}, []
    profile = find_profile(options.fields)
    text = DocumentText.read(pages, profile, find_locale(options.locale or profile.locale))
    return read_fields(text, profile, options)


def read_fields(
    text: DocumentText, profile: Profile, options: Options, hints: Iterable[Hint] = ()
) -> Found:
    calibration = Calibration.unpack(load_weights(CALIBRATION))
    threshold = calibration.find_threshold(options.error_rate)
    network = open_network()
    judgement = weigh_evidence(text, profile, network, hints)
    fields = {name: judgement.judge(name, calibration, threshold) for name in judgement.rankings}
    for name in judgement.chosen if options.explain else ():
        fields[name].why = judgement.explain(name, network)
    for name, rule in profile.fields.items():
        if rule.is_derived:
            fields[name] = _derive_currency(fields, judgement, text)
    wanted = (n for n, rule in profile.fields.items() if not rule.optional or fields[n].raw)
    return {name: fields[name] for name in wanted}, judgement.items


def weigh_evidence(
    text: DocumentText,
    profile: Profile,
    network: Network,
    hints: Iterable[Hint] = (),
    members: slice = slice(None),
) -> Judgement:
    """Rank each field's candidates and find the line items, short of giving any a status.

    Calibration asks only those `members` of the network that never saw the document.
    """
    contests = Contests(text, profile, [*hints, *_read_barcodes(text, profile)])
    rankings = rank(contests, network, members)
    best = {name: own[0] for name, own in rankings.items() if own and own[0].share > LIKELY_SHARE}
    sums = {
        name: choice.key
        for name, choice in best.items()
        if isinstance(choice.key, Decimal)
        if choice.is_summed or choice.is_repeated or contests.fields[name].marks(choice.sources)
    }
    return Judgement(contests, rankings, find_items(text, profile, sums))


def _read_barcodes(text: DocumentText, profile: Profile) -> Iterator[Hint]:
    for name, rule in profile.fields.items():
        for code in text.barcodes:
            for mention in capture(text, code, rule.type, rule.barcodes):
                if rule.admits(value := mention.readings[0]):
                    barcode = code[mention.start : mention.end]
                    yield Hint(name, "a barcode gives it", value, barcode=barcode)


def _derive_currency(fields: dict[str, Field], judgement: Judgement, text: DocumentText) -> Field:
    """The `currency` field, taken from the surest amount that has one."""
    field = blank_field("currency")
    if amounts := {name: fields[name] for name in judgement.chosen if fields[name].currency}:
        name, surest = max(amounts.items(), key=lambda pair: pair[1].confidence)
        field = msgspec.structs.replace(surest, type=field.type, subtype=field.subtype, why=[])
        field.value, field.currency, field.candidates = (code := str(surest.currency)), None, []
        legible = judgement.chosen[name].sources[0].legibility >= _CLEAR
        if any(amount.currency != code for amount in amounts.values()) or not code.isupper():
            field.reason = "the document does not name one currency"
        elif not (code in surest.raw or text.values.currencies.is_attested(code, legible)):
            field.reason = "only one mark shows it"
        field.status = "doubtful" if field.reason else "ok"
    return field
