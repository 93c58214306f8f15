"""One job on disk. Its folder says all there is to know of it, so damage costs no other job.

    running.job     the job; renamed to ended-SEQ-TIME.job or cancelled-SEQ-TIME.job at its end
    password        until then
    N.sheet         one for each file sent, which lies beside it until it is no longer needed
    closed          of a stack that takes no more sheets
    SEQ.page        an event, as it is sent
    last.event      `done`, or an error other than `cancelled`

Each is written once, whole and with a checksum.
"""

import re
from pathlib import Path

import msgspec

from appliance.checksums import add_checksum, read_verified
from appliance.options import Options
from appliance.service.errors import DamagedResultError
from appliance.service.tasks import page_file

RUNNING, PASSWORD, CLOSED, LAST_EVENT = "running.job", "password", "closed", "last.event"
ENDED = re.compile(r"(ended|cancelled)-(\d+)-(\d+\.\d+)\.job")


class StackSheet(msgspec.Struct):
    """One file of a job. A job sent with `parse` has one."""

    number: int
    name: str
    fingerprint: str
    checksum: int
    size: int
    first: int  # the index of its first page in the document
    pages: int

    @property
    def seqs(self) -> range:
        return range(self.first + 1, self.first + self.pages + 1)


class JobRecord(msgspec.Struct):
    """What is known of a job when it is accepted. Times are those of `Clock`."""

    key: str  # a hash of the owner and the id; the id itself is a secret and is not kept
    name: str  # unlike the key, no later job has it
    owner: str
    client: str
    fingerprint: str
    options: Options
    stack: bool
    hold: bool  # its flagged pages, for review
    accepted: float
    deadline: float | None
    review_key: str = ""  # like `key`, of the id that its corrections go by, if that is another


class Job(JobRecord):
    sheets: list[StackSheet] = []
    stored_seqs: set[int] = set()  # of its pages, until it ends
    closed: bool = False
    ended: float | None = None
    last_seq: int | None = None
    cancelled: bool = False

    @property
    def pages(self) -> int:
        return self.sheets[-1].first + self.sheets[-1].pages if self.sheets else 0


def sheet_file(number: int) -> str:
    return f"{number}.sheet"


def record_file(job: Job) -> str:
    """The name of the job's record.

    The end is in the name, since a rename is atomic and works on a full disk.
    """
    if not job.ended:
        return RUNNING
    return f"{'cancelled' if job.cancelled else 'ended'}-{job.last_seq}-{job.ended:.3f}.job"


def encode_closing(job: Job) -> bytes:
    return msgspec.json.encode({"sheets": len(job.sheets)})


def write_job(folder: Path, job: Job, events: dict[str, bytes]) -> None:
    """Fill a folder that is not yet in use. `events` are by their file's name."""
    record = {name: getattr(job, name) for name in JobRecord.__struct_fields__}
    record["options"] = msgspec.structs.replace(job.options, password=None)
    files = events | {record_file(job): msgspec.json.encode(record)}
    files |= {sheet_file(sheet.number): msgspec.json.encode(sheet) for sheet in job.sheets}
    if job.options.password is not None:
        files[PASSWORD] = msgspec.json.encode({PASSWORD: job.options.password})
    if job.stack and job.closed:
        files[CLOSED] = encode_closing(job)
    for name, body in files.items():
        (folder / name).write_bytes(add_checksum(body))


def read_job(folder: Path) -> Job:
    """Rebuild a job from its folder.

    Events and the files sent are verified later, when they are used.
    """
    names = {path.name for path in folder.iterdir()}
    ending = next(filter(None, map(ENDED.fullmatch, names)), None)
    job = msgspec.json.decode(read_verified(folder / (ending[0] if ending else RUNNING)), type=Job)
    job.closed = not job.stack or CLOSED in names
    count = max(sum(name.endswith(".sheet") for name in names), not job.stack)
    if CLOSED in names:
        count = max(count, msgspec.json.decode(read_verified(folder / CLOSED))["sheets"])
    job.sheets = [
        msgspec.json.decode(read_verified(folder / sheet_file(number)), type=StackSheet)
        for number in range(count)
    ]
    if job.key != folder.name or page_file(job.pages + 1) in names:  # a sheet has gone missing
        raise DamagedResultError()
    if ending:
        job.cancelled = ending[1] == "cancelled"
        job.last_seq, job.ended = int(ending[2]), float(ending[3])
        return job
    job.stored_seqs = {seq for seq in range(1, job.pages + 1) if page_file(seq) in names}
    if PASSWORD in names:
        password = msgspec.json.decode(read_verified(folder / PASSWORD))[PASSWORD]
        job.options = msgspec.structs.replace(job.options, password=password)
    return job


def needed_files(job: Job) -> set[str]:
    """The files that the job refers to.

    Anything else in the job's folder is left over from a step that was cut short.
    """
    needed = {record_file(job), CLOSED, LAST_EVENT}
    needed |= {sheet_file(sheet.number) for sheet in job.sheets}
    if job.last_seq:
        return needed | set(map(page_file, range(1, job.last_seq)))
    sent = {sheet.name for sheet in job.sheets}
    return needed | sent | {PASSWORD, *map(page_file, job.stored_seqs)}
