import pytest

from appliance.documents.identity.zone import compute_check_digit
from appliance.options import Options
from appliance.pipeline import finish_document
from appliance.text.machine_zone import mend_fillers, spell_zone_line
from tests.support.mail import CARD_BACK, CARD_FRONT, PASSPORT
from tests.support.typed_pages import summary_of, sure, typed

# The holder and the zones are the specimens of ICAO Doc 9303.
HOLDER = {"surname": "ERIKSSON", "given_names": "ANNA MARIA", "birth_date": "1974-08-12"}
TD2 = "I<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<\nD231458907UTO7408122F1204159<<<<<<<6"
VISA = "V<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<\nL8988901C4XXX4009078F96121096ZE184226B<<<<<<"
LONG_NUMBER = CARD_BACK.replace("D231458907<<<<", "D23145890<7349")


def read(text):
    return summary_of(text, profile="id")


def sealed(number, birth="740812", expiry="320415"):
    """A passport whose check digits hold."""
    parts = [part + compute_check_digit(part) for part in (number.ljust(9, "<"), birth, expiry)]
    line = f"{parts[0]}D<<{parts[1]}F{parts[2]}{'<' * 15}{compute_check_digit(''.join(parts))}"
    return f"P<D<<ERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<\n{line}"


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (PASSPORT, "L898902C3"),
        (CARD_BACK, "D23145890"),
        (TD2, "D23145890"),
        (LONG_NUMBER, "D23145890734"),
        (PASSPORT.replace("MARIA<<<<<<<<<<<<<<<<<<<", "MARIA<<くく<<K<<へへ<"), "L898902C3"),
        (PASSPORT.replace("UTO7408122F", "UT074O8I22F").replace("B<<<<<", "B<<< "), "L898902C3"),
    ],
)
def test_every_format_is_read_in_spite_of_the_readers_slips(text, number):
    summary = read(text)
    wanted = HOLDER | {"number": number, "expiry_date": "2012-04-15", "nationality": "UTO"}
    assert wanted.items() <= sure(summary.fields).items()
    assert (summary.kind, summary.verdict) == ("id", "accepted")


def test_a_visa_has_no_last_check_digit():
    values = sure(read(VISA).fields)
    assert (values["birth_date"], values["expiry_date"]) == ("1940-09-07", "1996-12-10")


def test_a_short_number_and_a_state_of_one_letter():
    values = sure(read(sealed("C01X00", birth="150301")).fields)
    assert (values["number"], values["issuing_state"]) == ("C01X00", "D")
    assert values["birth_date"] == "2015-03-01"


@pytest.mark.parametrize(
    ("right", "wrong", "name"),
    [
        ("L898902C36", "L898903C36", "number"),
        ("7408122", "7403122", "birth_date"),
        ("1204159", "1204169", "expiry_date"),
        ("<<10", "<<17", "number"),
        ("ERIKSSON<<ANNA", "ERIKSSON<ANNAB", "surname"),
        ("MARIA<<<<<<<<<<<<<<<<<<<", "MARIA<KATHARINA<WILHELMI", "given_names"),
    ],
)
def test_what_fails_a_check_is_not_ok(right, wrong, name):
    summary = read(PASSPORT.replace(right, wrong))
    assert (summary.fields[name].status, summary.verdict) == ("doubtful", "review")


def test_a_number_that_its_check_digit_mends_is_ok_only_if_the_print_agrees():
    misread = sealed("C01X00T47").replace("C01X", "CO1X")
    alone, printed = (read(text).fields["number"] for text in (misread, f"C01X00T47\n{misread}"))
    assert (alone.value, alone.status) == ("C01X00T47", "doubtful")
    assert (printed.value, printed.status) == ("C01X00T47", "ok")


def test_the_print_gives_the_best_guess_at_a_number_that_fails():
    number = read("L898902C3\n" + PASSPORT.replace("L8989", "L8939")).fields["number"]
    assert (number.value, number.status) == ("L898902C3", "doubtful")


def test_a_name_that_was_hard_to_read_needs_the_print():

    page = typed(PASSPORT.replace("<<ANNA<", "<<ANMA<").replace("\nERIKSSON", "\nÉriksson"))
    for word in (w for block in page.blocks for w in block.lines[0].words if "<" in w.text):
        word.confidence = 0.6
    fields = finish_document([page], Options(fields="id")).fields
    assert (fields["surname"].status, fields["given_names"].status) == ("ok", "doubtful")


def test_without_a_zone_the_labels_give_guesses():
    fields = read(CARD_FRONT).fields
    assert fields["surname"].value == "ERIKSSON"
    assert not sure(fields)


def test_two_zones_give_no_ok_field():
    assert not sure(read(f"{PASSPORT}\n{TD2}").fields)


def test_only_a_zones_lines_are_taken_for_one():
    (zone,), (prose,) = (typed(t).blocks[0].lines for t in ("P<UTOLEE<<AN<<<<<くく<<<<<く", "くく"))
    assert [line.text for line in mend_fillers([zone, prose])] == [
        "P<UTOLEE<<AN" + "<" * 13,
        "くく",
    ]
    assert not spell_zone_line("cout << total << endl << flush")
    assert not spell_zone_line("DE89370400440532013000 COBADEFFXXX")
