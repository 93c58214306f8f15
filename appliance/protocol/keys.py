"""CURVE keys: the box's own, the list of enrolled clients, and the file that a client holds."""

import contextlib
import datetime
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import zmq

from appliance.service.errors import ConfigurationError
from backends.atomic_files import make_folder, sync, whole_file

Z85Key = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}\Z")]
Stored = TypeVar("Stored")


class ServerKey(msgspec.Struct):
    v: Literal[1]
    public: Z85Key
    secret: Z85Key


class Enrolment(msgspec.Struct):
    v: Literal[1]
    name: str
    public: Z85Key
    created: str
    reviewer: bool  # sees every client's pages that are held for review


class ClientKey(msgspec.Struct):
    """All that a client needs to be let into one box."""

    v: Literal[1]
    server: Z85Key
    public: Z85Key
    secret: Z85Key


def read_key(path: Path, kind: type[Stored]) -> Stored:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except OSError as error:
        raise ConfigurationError(f"cannot read the key {path}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise ConfigurationError(f"{path} is not the right kind of key: {error}") from error


def write_key(path: Path, key: msgspec.Struct, mode: int) -> None:
    if os.path.lexists(path):
        raise ConfigurationError(f"{path} exists already: remove it, or name another with --out")
    try:
        with whole_file(path, mode) as stream:
            os.fchmod(stream.fileno(), mode)  # whatever the umask: the daemon is another user
            stream.write(msgspec.json.format(msgspec.json.encode(key)) + b"\n")
    except OSError as error:
        _take_back(path)
        raise ConfigurationError(f"cannot write the key {path}: {error.strerror}") from error


def check_client_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.@-]*", name):
        raise ConfigurationError("a client's name is one word, such as kiosk-2")


def _take_back(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _new_pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()


@dataclass(frozen=True)
class Keyring:
    """A folder with the box's key and one public file for each client."""

    folder: Path

    def server_key(self) -> ServerKey:
        """The box's own key.

        Under systemd the daemon may not read the file, and is handed it as a credential.
        """
        path = Path(os.environ.get("CREDENTIALS_DIRECTORY", self.folder)) / "server.key"
        if not path.exists():
            raise ConfigurationError(
                f"an endpoint needs keys, and {path} does not exist: enrol a client with "
                "`pagebox keys create NAME`, or listen on 127.0.0.1 only"
            )
        return read_key(path, ServerKey)

    def initialise(self) -> ServerKey:
        """Make the box's key, unless it has one."""
        make_folder(self.folder / "clients")
        if not (path := self.folder / "server.key").exists():
            write_key(path, ServerKey(1, *_new_pair()), 0o600)
        return read_key(path, ServerKey)

    def create(self, name: str, key_file: Path, reviewer: bool = False) -> None:
        """Enrol a client. Its secret goes to `key_file` and is not kept here."""
        check_client_name(name)
        if any(client.name == name for client in self.clients()):
            raise ConfigurationError(f"a client named {name!r} is already enrolled")
        key = ClientKey(1, self.initialise().public, *_new_pair())
        write_key(key_file, key, 0o600)
        enrolment = Enrolment(1, name, key.public, datetime.date.today().isoformat(), reviewer)
        try:
            write_key(self._path(key.public), enrolment, 0o644)
        except ConfigurationError:
            _take_back(key_file)  # it opens nothing, and would stand in the way of the next try
            raise

    def clients(self) -> list[Enrolment]:
        found = [read_key(path, Enrolment) for path in self.folder.glob("clients/*.json")]
        return sorted(found, key=lambda client: client.name)

    def revoke(self, name: str) -> None:
        named = [client for client in self.clients() if client.name == name]
        if not named:
            raise ConfigurationError(f"no client named {name!r}: see `pagebox keys list`")
        try:
            for client in named:
                self._path(client.public).unlink()
            sync(self.folder / "clients")  # a power cut must not bring the key back
        except PermissionError:
            raise  # the command then asks for sudo
        except OSError as error:
            raise ConfigurationError(f"cannot revoke {name!r}: {error.strerror}") from error

    def admits(self, public: str) -> bool:
        """Whether the client is enrolled.

        Asked at every handshake, request and event, so that changes need no restart.
        """
        return os.access(self._path(public), os.F_OK)

    def is_reviewer(self, public: str) -> bool:
        return read_key(self._path(public), Enrolment).reviewer

    def _path(self, public: str) -> Path:
        return self.folder / "clients" / f"{public.encode().hex()}.json"
