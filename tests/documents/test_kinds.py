"""A credit note or a quotation never passes as an invoice."""

import pytest

from tests.support.typed_pages import INVOICE, summary_of


def outcome(text):
    summary = summary_of(text)
    return summary.kind, [reason.code for reason in summary.reasons if not reason.field]


@pytest.mark.parametrize(
    "title",
    [
        "CREDIT NOTE",
        "C R E D I T N O T E",
        "CREDIT\nNOTE",
        "CREDlT N0TE",
        "Korrektur zu Rechnung 17",
        "Tax Credit Memo #CM-17",
        "Gutschrift Nr. 2025-17",
        "Rechnungskorrektur zur Rechnung 17",
        "Gutschrift zu Rechnung 17",
        "Gutschrift Nr. 18 vom 21.03.2025 zu unserer Rechnung Nr. 17",
        "Credit note against invoice 17",
        "Credit note 21.03.25",
        "Credit note            21.03.25",
        "Avoir sur facture 17",
        "Avoir AV-2025-17",
        "FACTURE D'AVOIR",
        "Creditnota",
        "Credit note / Invoice no. 17",
        "Factura rectificativa",
        "NOTA DI CREDITO",
        "Nota de Crédito",
        "红字发票",
        "This credit note cancels the charge for the goods that you sent back to us",
    ],
)
def test_a_credit_note_with_no_minus_sign_is_held(title):
    assert outcome(INVOICE.replace("INVOICE", title)) == ("credit_note", ["credit_note"])


def test_a_negative_total_makes_a_credit_note_that_need_not_be_held():
    negative = INVOICE.replace("£120.00", "-£120.00").replace(" 100.00", "-100.00")
    negative = negative.replace("  20.00\n", " -20.00\n").replace(" 80.00", "-80.00")
    assert outcome(negative) == ("credit_note", [])


@pytest.mark.parametrize(
    "title", ["PRO FORMA INVOICE", "Quotation", "Devis n° 17", "2. Mahnung", "Statement of Account"]
)
def test_what_is_no_bill_is_held(title):
    assert outcome(INVOICE.replace("INVOICE", title)) == ("other", ["other_kind"])


def test_an_invoices_number_above_the_title_does_not_make_it_one():
    numbered = INVOICE.replace("INVOICE", "Invoice no: INV-2041\n{}")
    assert outcome(numbered.format("PAYMENT REMINDER")) == ("other", ["other_kind"])
    assert outcome(numbered.format("Quotation Q-17")) == ("invoice", [])


@pytest.mark.parametrize("title", ["PURCHASE ORDER", "Lieferschein Nr. 17", "Remittance advice"])
def test_an_order_or_a_delivery_note_is_held_unless_an_invoice_cites_it(title):
    titled = INVOICE.replace("INVOICE", title).replace("Invoice no", "No")
    assert outcome(titled) == ("other", ["other_kind"])
    assert outcome(f"{title}\n{INVOICE}") == ("invoice", [])


@pytest.mark.parametrize(
    "remark",
    [
        "Credit note CN-17                         0.00",
        "Less credit note CN-17",
        "Credit note CN-17 applied",
        "Quotation Q-17",
        "Tax Invoice / Credit Note",
        "Merci de nous avoir choisis",
        "No refund",
        "Goods that are returned within a month will be met with a credit note",
    ],
)
def test_an_invoice_may_speak_of_other_documents(remark):
    assert outcome(f"{INVOICE}\n{remark}") == ("invoice", [])
