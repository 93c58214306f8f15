"""Documents that have an invoice's fields and must not be paid as one."""

import re
from decimal import Decimal

from appliance.document import Field
from appliance.fields.passage import Passage

_CREDIT_NOTES = """credit note, credit memo, credit memorandum, credit invoice, credit advice,
    adjustment note, refund receipt, cancellation invoice, Gutschrift, Rechnungskorrektur,
    Korrekturrechnung, Stornorechnung, facture d'avoir, note de cr[eé]dit, creditnota,
    kredietnota, creditfactuur, factura rectificativa, factura de abono, nota de abono,
    nota de cr[eé]dito, nota di credito, nota credito, nota di accredito, Gutschriftsnummer,
    creditnotanummer"""
_NO_BILLS = """pro forma, quotation, order confirmation, payment reminder, Proformarechnung,
    Auftragsbest[aä]tigung, Zahlungserinnerung, Kostenvoranschlag, orderbevestiging,
    statement of account, relev[eé] de compte, Kontoauszug, rekeningoverzicht, estratto conto,
    betalingsherinnering, lettre de relance, sollecito di pagamento, recordatorio de pago"""
# Invoices cite these anywhere, so they count only at the top of what has no invoice's title.
_PAPERWORK = """purchase order, delivery note, packing slip, packing list, remittance advice,
    Lieferschein, Zahlungsavis, bon de commande, bon de livraison, pakbon, inkooporder, albar[aá]n,
    orden de compra, documento di trasporto, guia de remessa"""
_TOP_ROWS = 12
_LOOK_ALIKES = {"o": "[o0]", "i": "[il1]", "l": "[il1]"}
# These are titles only by themselves, or before a number: in a sentence they are ordinary words.
_LONE = {
    "credit_note": "avoir, abono, refund, Storno, Korrektur",
    "other": "quote, estimate, Angebot, Mahnung, reminder, devis, offerte, presupuesto, preventivo",
}
_CHINESE = {"credit_note": "红字(?!发票信息)|销项负数", "other": "形式发票|报价单"}
_LONGEST_TITLE = 7  # words in its phrase, with a number, a date or the issuer's name
_CENTS = r"(?<![\d.])(?!\d\d?\.\d\d\.)[\d.,]*\d[.,]\d\d(?![./\d])"  # and no date
_SET_OFF = re.compile(rf"(?i){_CENTS}|\bapplied\b")
_CITED = re.compile(  # what makes a title's words refer to some other document
    r"(?i)\b(?:less|against|per|your|our|ref|zu|lt|gemäß|abzgl|abzüglich"
    r"|ihre?|unsere?|selon|votre|suivant|volgens|uw|según)\b"
)
_SPEAKS_OF_ITSELF = r"\b(?:this|diese|cette|deze|esta|questa)\s"


def _spell(titles: str) -> str:
    """Titles are often spaced out, letter by letter, and may be misread."""
    letters = (re.findall(r"\[.*?\]|\w", title) for title in titles.split(","))
    return "|".join(r"[ '’-]?".join(_LOOK_ALIKES.get(c, c) for c in one) for one in letters)


_ALONE = r"(?:\W*$| (?:n[°or]?\b\W*|#)?\S*\d| (?:sur|zur?) (?:facture|Rechnung))"
_TITLES = {
    kind: re.compile(
        rf"(?i)\b(?:{_spell(titles)})\b|{_CHINESE[kind]}"
        rf"|^\W*(?:\d\. ?)?(?:{_spell(_LONE[kind])}){_ALONE}"
    )
    for kind, titles in (("credit_note", _CREDIT_NOTES), ("other", _NO_BILLS))
}
_PAPERWORK_TITLE = re.compile(rf"(?i)\W*(?:{_spell(_PAPERWORK)}){_ALONE}")
# However long it is, a phrase that starts so is a title.
_CREDIT_TITLE = re.compile(rf"(?i)\W*(?:{_spell(_CREDIT_NOTES)})(?:{_ALONE}| (?:against|for) inv)")
_SELF_DESCRIBED = re.compile(rf"(?i){_SPEAKS_OF_ITSELF}(?:{_spell(_CREDIT_NOTES)})\b|\bcet avoir\b")
_INVOICE = r"(?:(?:tax|vat|sales|commercial) ?)?(?:invoice|Rechnung|factur[ae]|factuur|fatt?ura)"
_INVOICE_TITLE = re.compile(rf"(?i)\W*{_INVOICE}\W*")
_INVOICE_NUMBER = re.compile(rf"(?i)\W*{_INVOICE}(?: ?(?:n[°or]?\b|#|number|nummer)|:? \S*\d)")
_CREDIT = re.compile(_spell("credit"), re.IGNORECASE)  # or the first line of a longer title
# One form for both, "Invoice / Credit note", says which it is by its sign alone.
_EITHER = re.compile(rf"(?i)\W*{_INVOICE}(?: ?/ ?| or )(?:{_spell(_CREDIT_NOTES)})\W*")


def find_other_kind(rows: list[Passage]) -> tuple[str, int] | None:
    """`credit_note` or `other`, and the page that says so, if a title says so."""
    phrases = [
        (phrase, row)
        for row in rows
        for phrase in row.phrases
        if len(re.findall(r"\S{2,}", phrase.text)) <= _LONGEST_TITLE
        or _CREDIT_TITLE.match(phrase.text)
        if not (_SET_OFF.search(phrase.text) or _EITHER.fullmatch(phrase.text))
    ]
    # A credit note cites its invoice after its own title: "Gutschrift zu Rechnung 17".
    credited = [
        phrase
        for phrase, row in phrases
        if (title := _TITLES["credit_note"].search(phrase.text))
        and not (_CITED.search(phrase.text, 0, title.start()) or _is_priced(phrase, row))
    ]
    if credited := credited or [row for row in rows if _SELF_DESCRIBED.search(row.text)]:
        return "credit_note", credited[0].page
    return _find_first_title([pair for pair in phrases if not _CITED.search(pair[0].text)], rows)


def _find_first_title(
    phrases: list[tuple[Passage, Passage]], rows: list[Passage]
) -> tuple[str, int] | None:
    """An invoice may well name the quotation that it follows, so the first title counts.

    A reminder gives an invoice's number too, so that yields to a title on a row of its own.
    """
    top, numbered = rows[:_TOP_ROWS], False
    for phrase, row in phrases:
        text, page = phrase.text, phrase.page
        if _INVOICE_TITLE.fullmatch(text):
            return None
        numbered |= bool(_INVOICE_NUMBER.match(text))
        alone = len(row.phrases) == 1 and not re.search(r"\w\w.*[\d:]", text) and row in top
        if alone and _CREDIT.fullmatch(text):
            return "credit_note", page
        if _TITLES["other"].search(text) and (alone or not (numbered or _is_priced(phrase, row))):
            return "other", page
    titles = (p for row in top for p in row.phrases if _PAPERWORK_TITLE.match(p.text))
    return next((("other", title.page) for title in titles if not numbered), None)


def is_negative(total: Field | None) -> bool:
    return bool(total and total.type == "amount" and total.value and Decimal(total.value) < 0)


def _is_priced(phrase: Passage, row: Passage) -> bool:
    """A credit that is set off on an invoice has its amount beside it."""
    following = row.phrases[row.phrases.index(phrase) + 1 :]
    return any(re.fullmatch(rf"\D{{0,5}}(?:\d+ )*{_CENTS}\D{{0,5}}", one.text) for one in following)
