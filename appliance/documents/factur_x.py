"""The invoice that a Factur-X or ZUGFeRD file carries as XML, beside its print."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

from appliance.document import EmbeddedInvoice, Page
from appliance.errors import PageboxError
from appliance.fields.values.identifiers import compact
from appliance.intake.files import attached_files

_MOST_BYTES = 4 << 20  # some thousand line items
_USUAL_NAME = re.compile(r"(?i)(?:factur-x|zugferd-invoice)\.xml")
_ROOTS = ("CrossIndustryInvoice", "CrossIndustryDocument")  # the second is that of ZUGFeRD 1
# By the codes of UNTDID 1001. Any other is an invoice of some sort.
_KINDS = {
    **dict.fromkeys(["81", "83", "261", "262", "296", "308", "381", "396", "532"], "credit_note"),
    **dict.fromkeys(["220", "231", "310", "325"], "other"),
}
_HEAD = "ExchangedDocument"
_SETTLEMENT = "*/ApplicableHeaderTradeSettlement"
_AGREEMENT = "*/ApplicableHeaderTradeAgreement"
_SUMS = f"{_SETTLEMENT}/SpecifiedTradeSettlementHeaderMonetarySummation"
_FIELDS = {
    "number": f"{_HEAD}/ID",
    "date": f"{_HEAD}/IssueDateTime/DateTimeString",
    "due_date": f"{_SETTLEMENT}/SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString",
    "seller": f"{_AGREEMENT}/SellerTradeParty/Name",
    "buyer": f"{_AGREEMENT}/BuyerTradeParty/Name",
    "seller_tax_id": f"{_AGREEMENT}/SellerTradeParty/SpecifiedTaxRegistration/ID[@schemeID='VA']",
    "buyer_tax_id": f"{_AGREEMENT}/BuyerTradeParty/SpecifiedTaxRegistration/ID[@schemeID='VA']",
    "order_number": f"{_AGREEMENT}/BuyerOrderReferencedDocument/IssuerAssignedID",
    "iban": f"{_SETTLEMENT}/*/PayeePartyCreditorFinancialAccount/IBANID",
    "currency": f"{_SETTLEMENT}/InvoiceCurrencyCode",
    "tax": f"{_SUMS}/TaxTotalAmount",
    "total": f"{_SUMS}/GrandTotalAmount",
}
_ITEM = {
    "description": "SpecifiedTradeProduct/Name",
    "quantity": "*/BilledQuantity",
    "unit_price": "*/NetPriceProductTradePrice/ChargeAmount",
    "amount": "*/*/LineTotalAmount",
}
# ZUGFeRD 1 has the same structure under other names.
_RENAMED = {
    "HeaderExchangedDocument": _HEAD,
    "ApplicableSupplyChainTradeSettlement": "ApplicableHeaderTradeSettlement",
    "ApplicableSupplyChainTradeAgreement": "ApplicableHeaderTradeAgreement",
    "SpecifiedTradeSettlementMonetarySummation": "SpecifiedTradeSettlementHeaderMonetarySummation",
}
_NUMERIC = ("tax", "total", "quantity", "unit_price", "amount")


def attach_invoice(page: Page, path: Path, password: str | None) -> None:
    """Give the page its file's embedded invoice, or a note if that is not valid."""
    with suppress(PageboxError):
        for name, content in attached_files(path, password, ".xml", _MOST_BYTES).items():
            page.embedded_invoice = page.embedded_invoice or parse_invoice(content)
            if _USUAL_NAME.fullmatch(name) and not page.embedded_invoice:
                page.notes = [*page.notes, f"the attachment {name} is not a valid invoice"]


def parse_invoice(content: bytes) -> EmbeddedInvoice | None:
    try:
        root = ElementTree.fromstring(content)  # expat fetches nothing, and bounds entities
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    for element in root.iter():
        name = element.tag.rpartition("}")[2]
        element.tag = _RENAMED.get(name, name)
    currency = root.findtext(_FIELDS["currency"], "").strip()
    for sums in root.iterfind(_SUMS):  # the tax may be given again in the currency of the books
        sums[:] = [one for one in sums if one.get("currencyID", currency) == currency]
    fields = dict(_read_values(root, _FIELDS))
    if root.tag not in _ROOTS or not fields:
        return None
    kind = _KINDS.get(root.findtext(f"{_HEAD}/TypeCode", "").strip(), "invoice")
    lines = root.iterfind("*/IncludedSupplyChainTradeLineItem")
    items = (dict(_read_values(line, _ITEM)) for line in lines)
    return EmbeddedInvoice(kind, fields, [item for item in items if "amount" in item])


def _read_values(element: ElementTree.Element, paths: dict[str, str]) -> Iterator[tuple[str, str]]:
    """In the forms of a field's value. One that has no such form is left out."""
    for name, path in paths.items():
        value = " ".join(element.findtext(path, "").split())
        if name in _NUMERIC:
            value = value if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]{1,8})?", value) else ""
        elif name.endswith("date"):
            try:
                value = date.fromisoformat(value).isoformat()
            except ValueError:
                continue
        elif name.endswith(("iban", "tax_id")):
            value = compact(value)
        if value:
            yield name, value
