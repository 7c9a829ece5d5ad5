"""Polite, resumable and checked requests to a mirror of Wikimedia's dumps."""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import httpx

from entlink import progress
from entlink.errors import EntlinkError, InputError

T = TypeVar("T")

CONNECTIONS = 3  # Wikimedia's limit for one address
ATTEMPTS = 6  # in a row that bring nothing
FIRST_WAIT, LONGEST_WAIT = 1.0, 600.0  # seconds
_MAX_LISTING = 32 << 20
_OTHER_MIRROR = "set ENTLINK_MIRROR to another mirror"


class DownloadError(EntlinkError):
    """A dump that could not be fetched."""


@dataclass(frozen=True)
class RemoteFile:
    folder: str  # on the mirror
    name: str
    size: int
    algorithm: str  # of hashlib
    checksum: str


class _Busy(Exception):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"HTTP {response.status_code}")
        after = response.headers.get("Retry-After", "")
        self.wait = float(after) if after.isascii() and after.isdigit() else 0.0


def user_agent() -> str:
    """Wikimedia asks for a way to reach whoever runs a client, which ENTLINK_CONTACT gives."""
    try:
        version = metadata.version("entlink")
    except metadata.PackageNotFoundError:
        version = "0"
    contact = quote(os.environ.get("ENTLINK_CONTACT", ""), safe="@:/+ ") or "entity linker; dump download"
    return f"entlink/{version} ({contact}) httpx/{httpx.__version__}"


def _raise_for(response: httpx.Response) -> None:
    if response.status_code in (408, 429) or response.is_server_error:
        raise _Busy(response)
    if not response.is_success:
        raise DownloadError(
            f"{response.url} answered HTTP {response.status_code}. Try later, or {_OTHER_MIRROR}."
        )


def partial_path(folder: Path, file: RemoteFile) -> Path:
    return folder / f"{file.name}.part"


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


class Mirror:
    """A client for one mirror, which threads may share. Close it after use."""

    def __init__(self, address: str) -> None:
        try:
            url = httpx.URL(address.rstrip("/") + "/")
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise InputError(f"The mirror {address!r} is not a web address. Begin it with https://.")
        self.address = str(url.copy_with(userinfo=b""))
        self.stopping = threading.Event()
        self._client = httpx.Client(
            base_url=url,
            headers={"User-Agent": user_agent(), "Accept-Encoding": "identity"},
            limits=httpx.Limits(max_connections=CONNECTIONS),
            timeout=httpx.Timeout(60, connect=10),
            follow_redirects=True,
        )

    def close(self) -> None:
        self._client.close()

    def _persist(self, what: str, attempt: Callable[[], T], done: Callable[[], int] = int) -> T:
        """Try again and again, waiting twice as long each time, unless ``done`` shows that it got further."""
        failures, best = 0, done()
        while True:
            try:
                return attempt()
            except (httpx.RequestError, _Busy) as error:
                failures, best = 1 if done() > best else failures + 1, max(best, done())
                cause = str(error) or type(error).__name__
                wait = min(LONGEST_WAIT, max(FIRST_WAIT * 2 ** (failures - 1), getattr(error, "wait", 0)))
                if failures < ATTEMPTS:
                    progress.say(f"{what}: {cause}; trying again in {wait:.0f} s")
                if failures == ATTEMPTS or self.stopping.wait(wait):
                    raise DownloadError(
                        f"Could not fetch {self.address}{what} ({cause}). "
                        f"Check the network and run the command again to resume, or {_OTHER_MIRROR}."
                    ) from None

    def text(self, path: str) -> str:
        """A listing or other small file; empty if the mirror has none."""

        def attempt() -> str:
            with self._client.stream("GET", path) as response:
                if response.status_code == 404:
                    return ""
                _raise_for(response)
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _MAX_LISTING:
                        raise DownloadError(
                            f"{response.url} is too long for a listing. Please {_OTHER_MIRROR}."
                        )
                return body.decode(errors="replace")

        return self._persist(path, attempt)

    def size(self, path: str) -> int:
        def attempt() -> int:
            _raise_for(response := self._client.head(path))
            if not response.headers.get("Content-Length", "").isdigit():
                raise DownloadError(f"The mirror does not say how large {path} is. Please {_OTHER_MIRROR}.")
            return int(response.headers["Content-Length"])

        return self._persist(path, attempt)

    def download(self, file: RemoteFile, folder: Path, advance: Callable[[float], None]) -> None:
        """Fetch what is missing of the file. It gets its own name only once its checksum is right."""
        partial, remote = partial_path(folder, file), f"{file.folder}/{file.name}"
        for _ in range(2):
            self._persist(
                remote, lambda: self._append(remote, file.size, partial, advance), lambda: size_of(partial)
            )
            with partial.open("rb") as written:
                digest = hashlib.file_digest(
                    written, lambda: hashlib.new(file.algorithm, usedforsecurity=False)
                )
            if digest.hexdigest() == file.checksum.lower():
                partial.replace(folder / file.name)
                return
            advance(-size_of(partial))
            partial.unlink()
        raise DownloadError(
            f"{file.name} arrived twice with a wrong checksum. Try later, or {_OTHER_MIRROR}."
        )

    def _append(self, remote: str, size: int, partial: Path, advance: Callable[[float], None]) -> None:
        with partial.open("ab") as out:
            have = size_of(partial)
            if have >= size:
                return
            with self._client.stream(
                "GET", remote, headers={"Range": f"bytes={have}-"} if have else {}
            ) as response:
                if response.status_code == 416:  # the file is shorter than listed, as its checksum will show
                    return
                _raise_for(response)
                if response.status_code != 206:  # the mirror cannot resume
                    advance(-have)
                    have = out.truncate(0)
                for chunk in response.iter_raw():
                    if self.stopping.is_set():
                        raise DownloadError("The download was stopped. Run the command again to resume.")
                    have += out.write(chunk)
                    advance(len(chunk))
                    if have > size:
                        return
                if have < size:
                    raise httpx.ReadError("the connection ended early")
