"""Choices, signatures and zones in a profile."""

import pytest

from appliance.document import Checkbox, Field, Pair, Phrase, Signature
from appliance.errors import BadOptionsError
from appliance.options import Options
from appliance.pipeline import finish_document
from appliance.profile_files import SITE_FOLDER_VARIABLE
from tests.support.typed_pages import typed

MARKS = """
fields.fever = { type = "choice", labels = ["fever"], options = ["Yes", "No"] }
fields.consent = { type = "choice", labels = ["I agree"] }
fields.signed = { type = "signature", labels = ["patient"] }
"""
ZONES = """
fields.fare = { type = "amount", zone = "fare" }
fields.meals = { type = "amount", zone = "meals" }
fields.claimed = { type = "amount", zone = "sum" }
fields.day = { type = "date", zone = "day", labels = ["date"] }
checks = [{ sum = ["fare", "meals"], equals = "claimed" }]
"""


@pytest.fixture
def summarise(tmp_path, monkeypatch):
    monkeypatch.setenv(SITE_FOLDER_VARIABLE, str(tmp_path))

    def run(profile, page):
        (tmp_path / "site.toml").write_text(f"version = 1\n{profile}")
        return finish_document([page], Options(fields="site"))

    return run


def questionnaire(yes, no, doubtful=False):
    """Two questions with the same options, of which the first is always answered Yes."""
    page = typed("Cough:  Yes  No\nFever:  Yes  No\nI agree to be contacted")
    for row, (question, ticks) in enumerate([("Cough:", (True, False)), ("Fever:", (yes, no))]):
        top = 30 * row
        page.blocks[0].checkboxes += [
            Checkbox((x, top, x + 10, top + 10), tick, label, doubtful=doubtful)
            for x, tick, label in zip((70, 120), ticks, ("Yes", "No"), strict=True)
        ]
        key, value = Phrase(question, (0, top, 60, top + 17)), Phrase("", (70, top, 150, top + 17))
        page.pairs += [Pair(key, value, 0.99)] * any(ticks)
    page.blocks[0].checkboxes.append(Checkbox((0, 60, 10, 70), True, "I agree to be contacted"))
    page.signatures = [Signature((0, 90, 99, 120), "Signature of patient")]
    return page


def entered(**texts):
    page = typed("Travel claim")
    page.zones = {
        name: Field(text, text, "ok", 0.99, 0, (0, 0, 9, 9)) for name, text in texts.items()
    }
    return page


def test_choices_and_a_signature_are_subtypes_of_text(summarise):
    summary = summarise(MARKS, questionnaire(yes=False, no=True))
    found = {name: (f.value, f.type, f.subtype) for name, f in summary.fields.items()}
    assert found == {
        "fever": ("No", "text", "choice"),
        "consent": ("yes", "text", "choice"),
        "signed": ("signed", "text", "signature"),
    }
    assert summary.verdict == "accepted"


@pytest.mark.parametrize(
    ("ticks", "status"),
    [((True, True), "ambiguous"), ((False, False), "missing"), ((True, False, True), "doubtful")],
)
def test_a_choice_that_is_not_plain_goes_to_review(summarise, ticks, status):
    summary = summarise(MARKS, questionnaire(*ticks))
    assert (summary.fields["fever"].status, summary.verdict) == (status, "review")


def test_another_persons_signature_does_not_count(summarise):
    page = questionnaire(yes=True, no=False)
    page.signatures[0].label = "Signature of doctor"
    assert summarise(MARKS, page).fields["signed"].status == "missing"


def test_zones_are_parsed_by_their_type_and_checked(summarise):
    page = entered(fare="$1,200.50", meals="30.00", sum="1,230.50", day="21 March 2025")
    summary = summarise(ZONES, page)
    assert [f.value for f in summary.fields.values()] == [
        "1200.50",
        "30.00",
        "1230.50",
        "2025-03-21",
    ]
    assert summary.verdict == "accepted"
    page.zones["meals"].raw = "80.00"
    assert summarise(ZONES, page).fields["claimed"].status == "doubtful"


@pytest.mark.parametrize("written", ["none", "about 30.00", "30.00 or 40.00"])
def test_a_zone_with_more_or_less_than_a_value_is_not_ok(summarise, written):
    assert summarise(ZONES, entered(meals=written)).fields["meals"].status == "doubtful"


def test_a_pdfs_own_values_serve_as_zones_and_labels_serve_without_either(summarise):
    page = typed("Date: 21 March 2025")
    page.form_values = {"fare": "12.00", "meals": ""}
    fields = summarise(ZONES, page).fields
    assert [field.value for field in fields.values()] == ["12.00", None, None, "2025-03-21"]


def test_options_belong_to_a_choice(summarise):
    with pytest.raises(BadOptionsError, match="`options` is for a choice"):
        summarise('fields.a = { type = "text", options = ["Yes"] }', typed("Yes"))


@pytest.mark.parametrize(
    ("options", "ticked", "expected"),
    [
        (["Employee", "Employer"], "Employer", ("Employer", "ok")),
        (["Category A", "Category B"], "Category B (cars)", ("Category B", "ok")),
        (["Category A", "Category B"], "Category C", ("Category C", "doubtful")),
        (["Option 1", "Other"], "Option 2", ("Option 2", "doubtful")),
        (["Employee", "Employer"], "Employec", ("Employec", "doubtful")),
        (["No", "No change"], "No chenge", ("No change", "ok")),
    ],
)
def test_an_option_is_not_taken_for_one_that_is_spelt_alike(summarise, options, ticked, expected):
    page = questionnaire(yes=False, no=True)
    page.blocks[0].checkboxes[3].label = ticked
    profile = f'fields.a = {{ type = "choice", labels = ["fever"], options = {options} }}'
    field = summarise(profile, page).fields["a"]
    assert (field.value, field.status) == expected


def test_a_pdfs_numbered_buttons_are_told_apart(summarise):
    page = typed("Travel claim")
    page.form_values = {"a": "Choice2"}
    profile = 'fields.a = { type = "choice", zone = "a", options = ["Choice1", "Choice2"] }'
    assert summarise(profile, page).fields["a"].value == "Choice2"


@pytest.mark.parametrize(
    ("printed", "signed", "status"),
    [
        ("Employee signature    Employer signature", "Employer signature", "missing"),
        ("Employee signature    Employer signature", "Employee signature", "ok"),
        ("Ernployee signature", "Ernployee signature", "ok"),
    ],
)
def test_a_signature_under_a_similar_label_does_not_count(summarise, printed, signed, status):
    page = typed(printed)
    page.signatures = [Signature((0, 30, 99, 60), signed)]
    profile = 'fields.a = { type = "signature", labels = ["Employee signature"] }'
    assert summarise(profile, page).fields["a"].status == status


def test_a_label_is_not_found_inside_another_word(summarise):
    page = typed("Male    Female")
    page.blocks[0].checkboxes = [
        Checkbox((0, 0, 9, 9), False, "Male"),
        Checkbox((70, 0, 79, 9), True, "Female"),
    ]
    field = summarise('fields.a = { type = "choice", labels = ["male"] }', page).fields["a"]
    assert (field.value, field.status) == ("no", "ok")


@pytest.mark.parametrize(
    ("label", "other", "signed", "status"),
    [
        ("Signature", "Witness", "Witnes5 signature", "missing"),
        ("Signature", "Witness signature", "Witnes5 signature", "missing"),
        ("Employee signature", "Employer", "Employee signature", "ok"),
        ("Signature of employee", "Signature of employer", "Signature of employee", "ok"),
    ],
)
def test_another_label_counts_though_misread_unless_it_is_the_fields_own(
    summarise, label, other, signed, status
):
    page = typed(f"Witness signature required    {signed}")
    page.signatures = [Signature((0, 30, 99, 60), signed)]
    profile = (
        f'fields.a = {{ type = "signature", labels = ["{label}"], other_labels = ["{other}"] }}'
    )
    assert summarise(profile, page).fields["a"].status == status
