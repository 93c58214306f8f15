"""The review queue follows the verdict."""

from appliance.client import Options, new_job_id
from appliance.protocol.messages import Approve, ListHeld, View
from appliance.protocol.review import Edits
from tests.support.stand_in import typed_document
from tests.support.typed_pages import INVOICE

WANTED = Options(fields="invoice")
UNDATED = INVOICE.replace("Invoice date: 21 March 2025", "")


def test_a_clerk_gets_the_pages_that_a_field_holds_and_settles_the_verdict(start_daemon):
    daemon = start_daemon(review={"enabled": True})
    client = daemon.client
    assert client.parse(typed_document(INVOICE), WANTED).verdict == "accepted"
    assert client.request(ListHeld(1)).held == []

    for fields, verdict in (({"date": "2025-03-21"}, "accepted"), ({}, "rescan")):
        stack = client.open_stack(WANTED, job_id=(job := new_job_id()))
        for text in (UNDATED, "Terms of sale", "Thank you"):
            stack.append(typed_document(text))
        parsed = stack.result()
        first, last = client.request(ListHeld(1)).held
        assert [first.index, last.index] == parsed.flagged_pages == [0, 2]
        view = client.request(View(1, last.ticket)).view
        assert view.picture.endswith(b"Thank you")
        assert ([r.field for r in view.reasons], view.page.review) == (["date"], ["low_confidence"])

        client.request(Approve(1, first.ticket, Edits(fields=fields)))
        assert client.corrections(job).apply(parsed).verdict == "review"
        client.request(Approve(1, last.ticket, Edits()))
        corrected = client.corrections(job).apply(parsed)
        assert (corrected.verdict, corrected.flagged_pages) == (verdict, [])
    assert [reason.code for reason in corrected.reasons] == ["field_not_given"]
