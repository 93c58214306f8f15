"""Bearer tokens. Only their digests are stored, one file each, so a change needs no restart."""

import datetime
import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from appliance.protocol.keys import check_client_name, read_key, write_key
from appliance.service.errors import ConfigurationError
from backends.atomic_files import sync


class TokenHolder(msgspec.Struct):
    v: Literal[1]
    name: str
    created: str


@dataclass(frozen=True)
class Tokens:
    folder: Path

    def create(self, name: str) -> str:
        check_client_name(name)
        if any(holder.name == name for holder in self.holders().values()):
            raise ConfigurationError(f"{name!r} has a token already: revoke that one first")
        token = secrets.token_urlsafe(32)
        write_key(self._path(token), TokenHolder(1, name, datetime.date.today().isoformat()), 0o644)
        self.folder.chmod(0o755)  # whatever the umask: the gateway is another user
        return token

    def holders(self) -> dict[Path, TokenHolder]:
        return {path: read_key(path, TokenHolder) for path in self.folder.glob("*.json")}

    def revoke(self, name: str) -> None:
        if not (paths := [path for path, holder in self.holders().items() if holder.name == name]):
            raise ConfigurationError(f"no token is named {name!r}: see `pagebox tokens list`")
        for path in paths:
            path.unlink()
        sync(self.folder)

    def admits(self, token: str) -> bool:
        return self._path(token).is_file()

    def _path(self, token: str) -> Path:
        return self.folder / f"{hashlib.sha256(token.encode()).hexdigest()}.json"
