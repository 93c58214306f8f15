"""The spool, the review queue and the keys, under faults of the disk and of the clock."""

import asyncio
import contextlib
import itertools
import shutil
import time
from pathlib import Path

import pytest

from appliance.configuration import ReviewSettings
from appliance.protocol.keys import ClientKey, Keyring, read_key
from appliance.service.errors import (
    ConfigurationError,
    DamagedResultError,
    ExpiredError,
    UnknownJobError,
)
from appliance.service.review.queue import ReviewQueue
from appliance.service.storage import clock
from tests.support.faults.fault_sweep import CALLER, LOCKED, open_spool, started, sweep
from tests.support.faults.faulty_disk import FaultyDisk, read_tree, write_tree
from tests.support.stand_in import document

DAY = 86400


def test_no_fault_of_the_disk_loses_a_job_or_leaves_an_id_stuck(tmp_path):
    trials = sweep(tmp_path, stride=17)
    assert len(trials) == 4
    assert min(trials.values()) > 10


def finish_a_job(state):
    async def work():
        async with started(state) as box:
            await box.send("job", document("flag"))
            await box.expect("job", "flag", "done")

    asyncio.run(work())


def kept(state):
    """How many results and held pages outlast a start of the daemon."""
    spool = open_spool(state)
    review = ReviewQueue(ReviewSettings(keep_hours=72), spool)
    spool.expire(7 * DAY)
    review.expire()
    spool.clock.save()
    return len(spool.jobs), review.counts.waiting


@pytest.mark.parametrize("years", [27, -27])
def test_age_outlasts_a_new_date_and_a_reboot(tmp_path, monkeypatch, years):
    def set_machine(boot, days_up):
        monkeypatch.setattr(clock, "read_boot_id", lambda: boot)
        monkeypatch.setattr(clock, "read_uptime", lambda: days_up * DAY)

    set_machine("first", 30)
    finish_a_job(tmp_path)
    date = time.time() + years * 365 * DAY
    monkeypatch.setattr(time, "time", lambda: date)
    for boot, days_up, left in [
        ("first", 32, (1, 1)),
        ("second", 0.5, (1, 1)),
        ("second", 1.5, (1, 0)),
        ("third", 3, (1, 0)),
        ("third", 4, (0, 0)),
    ]:
        set_machine(boot, days_up)
        assert kept(tmp_path) == left
    with pytest.raises(ExpiredError):
        open_spool(tmp_path).find(CALLER.key("job"))


def test_a_damaged_clock_erases_nothing_and_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "read_uptime", lambda: 1000.0 * DAY)
    finish_a_job(tmp_path)
    (tmp_path / "clock.json").write_text("")
    for days_up, left in [(0.1, (1, 1)), (8, (0, 0))]:
        monkeypatch.setattr(clock, "read_uptime", lambda days=days_up: days * DAY)
        assert kept(tmp_path) == left


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(b""), Path.unlink])
def test_damage_to_any_file_is_noticed_and_costs_no_other_job(tmp_path, damage):
    async def accept():
        async with started(write_tree(tmp_path / "sound", {})) as box:
            await box.send("ended", document("one", "two"))
            await box.expect("ended", "one", "two", "done")
            await box.send("unread", LOCKED.replace(b"LOCKED", b"PAGES"))

    async def outcomes(state):
        found = {}
        async with started(state) as box:
            for name in ("ended", "unread"):
                with contextlib.suppress(DamagedResultError, UnknownJobError):
                    job = box.jobs.find(CALLER.key(name))
                    found[name] = [
                        box.runner.event(job, n) async for n in box.runner.follow(job, 0)
                    ]
            return found, box.spool.disk.list_set_aside()

    asyncio.run(accept())
    tree = read_tree(tmp_path / "sound")
    sound, _ = asyncio.run(outcomes(write_tree(tmp_path / "whole", tree)))
    files = [path.relative_to(tmp_path / "sound") for path in tmp_path.glob("sound/spool-*/*/*")]
    assert len(files) == 8
    for number, file in enumerate(files):
        damage((state := write_tree(tmp_path / str(number), tree)) / file)
        found, aside = asyncio.run(outcomes(state))
        hit, other = sorted(sound, key=lambda name: CALLER.key(name) != file.parent.name)
        assert found[other] == sound[other]
        assert aside == [CALLER.key(hit)] or b"damaged_result" in found[hit][0]


def test_an_open_stack_does_not_lose_its_last_sheet_in_silence(tmp_path):
    async def feed():
        async with started(tmp_path) as box:
            await box.send("stack", None)
            await box.append("stack", 0, "one")
            await box.expect("stack", "one")

    asyncio.run(feed())
    next(tmp_path.glob("spool-*/*/0.sheet")).unlink()
    assert open_spool(tmp_path).disk.list_set_aside() == [CALLER.key("stack")]


def test_a_newer_spool_is_refused_by_name(tmp_path):
    (tmp_path / "spool-3").mkdir()
    with pytest.raises(ConfigurationError, match="newer release"):
        open_spool(tmp_path)


def test_a_key_is_made_whole_or_can_be_made_again(tmp_path):
    def enrol(folder):
        Keyring(folder / "keys").create("kiosk", folder / "kiosk.key")

    def check_enrolled(folder):
        keyring, key = Keyring(folder / "keys"), read_key(folder / "kiosk.key", ClientKey)
        assert keyring.admits(key.public)
        assert key.server == keyring.initialise().public

    crashes = []
    sound = write_tree(tmp_path / "sound", {})
    disk = FaultyDisk(
        sound, before_call=lambda: crashes.extend([read_tree(sound), disk.after_power_cut()])
    )
    with disk.watching():
        enrol(sound)
    check_enrolled(write_tree(tmp_path / "cut", disk.after_power_cut()))
    for call, tree in itertools.chain(
        ((n, {}) for n in range(disk.calls)), ((-1, t) for t in crashes)
    ):
        trial = write_tree(tmp_path / "trial", tree)
        if call >= 0:
            with (
                contextlib.suppress(ConfigurationError, OSError),
                FaultyDisk(trial, range(call, call + 1)).watching(),
            ):
                enrol(trial)
        if not Keyring(trial / "keys").clients():
            if call < 0:  # the message says to remove it
                (trial / "kiosk.key").unlink(missing_ok=True)
            enrol(trial)
        check_enrolled(trial)
        shutil.rmtree(trial)


@pytest.mark.parametrize("failing", [range(0), range(1), range(1, 2)])
def test_a_revocation_outlasts_a_power_cut_or_says_that_it_failed(tmp_path, failing):
    keyring = Keyring(tmp_path / "keys")
    keyring.create("kiosk", tmp_path / "kiosk.key")
    disk = FaultyDisk(tmp_path, failing, before_call=lambda: None)
    refusal = (
        pytest.raises(ConfigurationError, match="revoke") if failing else contextlib.nullcontext()
    )
    with disk.watching(), refusal:
        keyring.revoke("kiosk")
    assert failing or disk.after_power_cut()["keys"]["clients"] == {}
