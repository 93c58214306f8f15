"""The flags that are made from a job's options."""

import pytest
from typer import Typer
from typer.testing import CliRunner

from appliance.cli.reading import add_option_flags


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [([], {}), (["--split"], {"split": True}), (["--no-split"], {"split": False})],
)
def test_a_switch_is_sent_only_if_given_and_can_undo_a_sites_default(flags, wanted):
    app, calls = Typer(), []
    app.command("read")(add_option_flags(lambda given: calls.append(given)))
    assert CliRunner().invoke(app, flags).exit_code == 0
    assert calls == [wanted]
