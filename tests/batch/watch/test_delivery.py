"""A claim gives one result, whichever step is the last before a kill."""

import errno
import itertools
import json
import os
from pathlib import Path

import pytest

from appliance.batch.watch import claims as claims_module
from appliance.batch.watch.claims import Claims
from appliance.batch.watch.delivery import Delivery
from appliance.batch.watch.settings import FolderSettings
from appliance.service.errors import DamagedResultError, DiskFullError, UnknownJobError
from tests.support.daemons import until
from tests.support.stand_in import document, typed_document


class Killed(BaseException):
    pass


def open_folders(folder, client, **options):
    for name in ("in", "out"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    claims = Claims(folder / "in", folder / "out")
    return claims, Delivery(claims, client, FolderSettings(options=options), None)


def advance_all(claims, delivery):
    for path in claims.inbox.glob("*.pages"):
        claims.claim(path)
    for claim in {*claims.claimed(), *claims.recorded()}:
        delivery.advance(claim)


@pytest.mark.parametrize(("content", "outcome"), [(document("a"), "done"), (b"junk", "failed")])
def test_a_kill_at_any_step_leaves_one_result(daemon, tmp_path, monkeypatch, content, outcome):
    for last in itertools.count():
        folder, steps = tmp_path / str(last), itertools.count()
        claims, delivery = open_folders(folder, daemon.client)
        (claims.inbox / "a.pages").write_bytes(content)

        def mortal(call, steps=steps, last=last):
            def step(*arguments, **keys):
                if next(steps) >= last:
                    raise Killed
                return call(*arguments, **keys)

            return step

        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "mkdir", "rmdir", "unlink"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            try:
                advance_all(claims, delivery)
                break
            except Killed:
                pass
        jobs = claims.claimed()
        taken = [path.unlink() for path in claims.out.glob("a*")]
        advance_all(*open_folders(folder, daemon.client))
        assert len([*taken, *claims.out.glob("a*")]) == 1, last
        assert [path.read_bytes() for path in claims.inbox.glob(f"{outcome}/*")] == [content]
        assert claims.claimed() == claims.recorded() == []
        for job in jobs:
            with pytest.raises(UnknownJobError):
                next(daemon.client.resume(job))
    assert last > 8


def test_a_file_that_grows_while_it_is_read_is_read_again(daemon, tmp_path, monkeypatch):
    claims, delivery = open_folders(tmp_path, daemon.client)
    parse = daemon.client.parse
    with (claims.inbox / "a.pages").open("wb", buffering=0) as file, monkeypatch.context() as patch:
        file.write(document("one"))
        patch.setattr(
            daemon.client, "parse", lambda *a, **k: (parse(*a, **k), file.write(b"\ntwo"))[0]
        )
        with pytest.raises(OSError, match="changed while it was read"):
            advance_all(claims, delivery)
    advance_all(claims, delivery)
    assert len(json.loads((claims.out / "a.pages.json").read_text())["pages"]) == 2


def test_a_name_too_long_for_a_suffix_or_not_in_utf8_gets_its_result(daemon, tmp_path):
    claims, delivery = open_folders(tmp_path, daemon.client)
    for name in ("长" * 83 + ".pages", os.fsdecode(b"M\xfcller.pages")):
        (claims.inbox / name).write_bytes(document("a"))
    advance_all(claims, delivery)
    assert len(list(claims.out.glob("*.pages.json"))) == len(list(claims.inbox.glob("done/*"))) == 2


def test_an_input_that_the_site_takes_at_once_ends_its_claim(daemon, tmp_path, monkeypatch):
    claims, delivery = open_folders(tmp_path, daemon.client)
    (claims.inbox / "a.pages").write_bytes(document("a"))
    monkeypatch.setattr(
        claims_module, "sync", lambda *_: [path.unlink() for path in claims.inbox.glob("done/*")]
    )
    advance_all(claims, delivery)
    assert claims.claimed() == claims.recorded() == []


def test_a_share_that_fails_one_read_does_not_fail_the_file(daemon, tmp_path, monkeypatch):
    claims, delivery = open_folders(tmp_path, daemon.client)
    (claims.inbox / "a.pages").write_bytes(document("a"))
    open_path = Path.open

    def open_unless_input(path, *how, **keys):
        if path.name == "a.pages":
            raise OSError(errno.EIO, "the share is away")
        return open_path(path, *how, **keys)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="away"):
        patch.setattr(Path, "open", open_unless_input)
        advance_all(claims, delivery)
    advance_all(claims, delivery)
    assert (claims.inbox / "done/a.pages").exists()


@pytest.mark.parametrize("fault", [DamagedResultError, DiskFullError])
def test_a_job_that_the_disk_of_the_box_ended_is_sent_again(start_daemon, tmp_path, fault):
    daemon, content = start_daemon(), document(f"wait {tmp_path}/go")
    claims, delivery = open_folders(tmp_path, daemon.client)
    (claims.inbox / "a.pages").write_bytes(content)
    claim = claims.claim(claims.inbox / "a.pages")
    daemon.client.submit(content, job_id=claim)
    daemon.kill()
    sent = next(path for path in daemon.spool.glob("*/*") if path.read_bytes() == content)
    sent.unlink()
    if fault is DiskFullError:
        sent.mkdir()
    (tmp_path / "go").touch()
    daemon.start()
    until(lambda: daemon.client.status().queue.jobs == 0)
    with pytest.raises(fault):
        list(daemon.client.resume(claim, acknowledge=False))
    delivery.advance(claim)
    assert (claims.inbox / "done/a.pages").exists()


def test_a_held_result_is_not_written_again_before_a_clerk_has_looked(start_daemon, tmp_path):
    client = start_daemon(review={"enabled": True}).client
    claims, delivery = open_folders(tmp_path, client, fields="invoice")
    (claims.inbox / "a.pages").write_bytes(
        typed_document("Invoice\nVAT 20% 2.00\nTotal 12.00", "2")
    )
    corrections = client.corrections

    def take_result_and_ask(claim):
        (claims.out / "a.pages.json").unlink()
        return corrections(claim)

    client.corrections = take_result_and_ask
    advance_all(claims, delivery)
    assert claims.recorded() and not list(claims.out.glob("a*"))
