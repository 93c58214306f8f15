"""Approved corrections teach a supplier's layout, and nothing else."""

import msgspec
import pytest
from typer.testing import CliRunner

from appliance.cli import app
from appliance.client import Box, Client, Options
from appliance.documents.suppliers.layout_store import Approval, LayoutStore
from appliance.documents.suppliers.site import Site
from appliance.errors import BadOptionsError
from appliance.protocol.keys import Keyring
from appliance.protocol.messages import Approve, ListHeld, View
from appliance.protocol.review import Edits
from tests.support.daemons import until
from tests.support.stand_in import typed_document
from tests.support.typed_pages import summary_of, sure, typed

FORM = """
{seller}
12 Mill Lane

Bill to: {buyer}
Invoice no: 555
Tunnus   {number}
Päiväys  {date}
{items}
Total                  {other}
Maksettava             {total}
"""
SELLER = "Kuusi Puutavara Oy"
FIRST = {"buyer": "Harbour Joinery Ltd", "number": "K-7731", "date": "03/04/2025", "other": "90.00"}
FIRST |= {"seller": SELLER, "items": "Oak shelf              90.00", "total": "111.60"}
SECOND = {"buyer": "Quay Boats Ltd", "number": "K-8842", "date": "05/06/2025", "other": "30.00"}
SECOND |= {"seller": SELLER, "total": "37.20"}
SECOND["items"] = "Pine plank             10.00\nBirch plank            20.00"
GIVEN = {"seller": SELLER, "number": "K-7731", "date": "2025-04-03", "total": "111.60"}
TAUGHT = {"seller": SELLER, "number": "K-8842", "date": "2025-06-05", "total": "37.20"}


@pytest.fixture
def site(tmp_path):
    site, text = Site(layouts=LayoutStore(tmp_path / "layouts")), FORM.format(**FIRST)
    fields = summary_of(text).fields
    for name, value in GIVEN.items():
        fields[name].value, fields[name].status = value, "ok"
    site.learn(Approval("invoice", None, typed(text), fields, list(GIVEN), []))
    return site


def test_the_suppliers_next_invoice_is_accepted_with_its_own_values(site):
    assert summary_of(FORM.format(**SECOND)).verdict == "review"
    summary = summary_of(FORM.format(**SECOND), site=site)
    assert sure(summary.fields).items() >= TAUGHT.items()
    assert summary.verdict == "accepted"


def test_a_value_that_was_printed_twice_teaches_nothing_where_the_two_differ(tmp_path):
    site = Site(layouts=LayoutStore(tmp_path))
    text = FORM.format(**FIRST | {"other": "111.60"})
    fields = summary_of(text).fields
    fields["seller"].value, fields["seller"].status = SELLER, "ok"
    fields["total"].value = "111.60"
    site.learn(Approval("invoice", None, typed(text), fields, ["total"], []))
    second = FORM.format(**SECOND)
    assert summary_of(second, site=site).fields["total"] == summary_of(second).fields["total"]


def test_no_value_is_stored_or_shows_in_another_result(site, tmp_path):
    (stored,) = (path.read_text() for path in (tmp_path / "layouts").iterdir())
    lacking = FORM.format(**SECOND | {"number": "", "date": "", "total": ""})
    result = msgspec.json.encode(summary_of(lacking, site=site)).decode()
    for value in ("Harbour", "K-7731", "2025-", "/2025", "111.6", "Oak"):
        assert value not in stored + result


@pytest.mark.parametrize(
    "change", [{"seller": "Mänty Oy"}, {"seller": "Mänty Oy", "buyer": SELLER}]
)
def test_another_suppliers_invoice_is_read_as_before(change, site):
    text = FORM.format(**SECOND | change)
    assert summary_of(text, site=site) == summary_of(text)


def test_what_is_learnt_can_be_listed_and_erased(site, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["layouts", *arguments, "--state", str(tmp_path)])

    assert run("list").output == f"{SELLER}\tinvoice\t1\tdate, number, seller, total\n"
    assert "nothing has been learnt" in str(run("erase", "Nobody").exception)
    assert "or give --all" in str(run("erase").exception)
    assert run("erase", SELLER.lower()).output == "Erased 1.\n"
    assert summary_of(FORM.format(**SECOND), site=site).verdict == "review"


def test_a_layout_of_a_newer_release_is_refused_by_name_and_can_be_erased(site, tmp_path):
    (path,) = (tmp_path / "layouts").iterdir()
    path.write_text(path.read_text().replace('"v":1', '"v":2'))
    with pytest.raises(BadOptionsError, match=path.name):
        site.layouts.list_all()
    assert site.layouts.erase(None) == 1


def approve_first(client):
    client.parse(typed_document(FORM.format(**FIRST)), Options(fields="invoice"))
    (entry,) = client.request(ListHeld(1)).held
    shown = client.request(View(1, entry.ticket)).view.fields
    client.request(Approve(1, entry.ticket, Edits(fields=dict.fromkeys(shown, "") | GIVEN)))


def test_a_box_learns_from_its_reviewers_and_not_from_other_keys(start_daemon, tmp_path):
    keyring, names = Keyring(tmp_path / "keys"), ("sender", "reviewer")
    for name in names:
        keyring.create(name, tmp_path / name, reviewer=name == "reviewer")
    daemon = start_daemon(
        review={"enabled": True, "learn_layouts": True},
        paths={"keys": keyring.folder},
        server={"keys_on_loopback": True},
    )
    sender, reviewer = (Client(Box(daemon.endpoint, tmp_path / name)) for name in names)
    approve_first(sender)
    approve_first(reviewer)
    store = LayoutStore(daemon.state / "layouts")
    until(store.list_all)
    second = sender.parse(typed_document(FORM.format(**SECOND)), Options(fields="invoice"))
    assert (second.verdict, store.list_all()[0].approvals) == ("accepted", 1)


def test_nothing_is_learnt_unless_the_site_asks_for_it(start_daemon):
    daemon = start_daemon(review={"enabled": True})
    approve_first(daemon.client)
    second = daemon.client.parse(typed_document(FORM.format(**SECOND)), Options(fields="invoice"))
    assert second.verdict == "review" and not (daemon.state / "layouts").exists()
