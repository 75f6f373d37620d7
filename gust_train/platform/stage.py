"""A local copy of some objects in S3, and the sending back of what a step has changed in it."""

import json
import secrets
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gust_train.errors import InputError
from gust_train.outputs import DRAFT_PREFIX, MANIFEST, is_clutter
from gust_train.platform import s3
from gust_train.platform.addresses import Address

_Signature = tuple[int, int, int]
_INCOMPLETE = "incomplete"


class Stage:
    """`root/bucket/key` stands for `s3://bucket/key`, so the checks of local outputs hold for S3 too."""

    def __init__(self) -> None:
        self._s3 = s3.client()
        self.root = Path(tempfile.mkdtemp(prefix="gust-s3-")).resolve()
        self._in_s3: dict[Path, _Signature] = {}

    def local(self, address: Address) -> Path:
        if not address.bucket or ".." in address.parts:
            raise InputError(f"{address} is no address of a file or folder. Write it as s3://BUCKET/KEY, without '..'.")
        return self.root.joinpath(*address.parts[1:])

    def address(self, file: Path) -> Address:
        return Address("s3:", *file.relative_to(self.root).parts)

    def fetch_input(self, address: Address) -> None:
        place = self.local(address)
        with s3.reaching(address):
            found = [address] if s3.is_object(self._s3, address) else self._finished_under(address)
            if not found:
                raise InputError(f"{address}: There is no such file or folder. Check the address.")
            self._download(found)
        for manifest in filter(_is_incomplete, place.rglob(MANIFEST)):
            raise InputError(f"{self.address(manifest.parent)} is half written. Run the command that writes it again.")

    def fetch_output(self, address: Address) -> None:
        """An earlier output is fetched. Anything else gets an empty stand-in, for the step to replace or refuse."""
        place = self.local(address)
        with s3.reaching(address):
            if s3.is_object(self._s3, address):
                self._stand_in(address)
            elif s3.is_object(self._s3, address / MANIFEST):
                self._download(self._finished_under(address))
            else:
                found = s3.objects_under(self._s3, address)
                if other := next(
                    (each for each in found if not is_clutter(Path(each.parts[len(address.parts)]))), None
                ):
                    self._stand_in(other)
            if not address.key:
                place.mkdir(exist_ok=True)
            self._try_writing(address.parent if address.key else address)
        for manifest in filter(_is_incomplete, list(place.rglob(MANIFEST))):
            for file in self._in_s3.keys() & _listed(manifest):
                file.unlink(missing_ok=True)

    def fetch_if_present(self, folder: Address) -> None:
        with s3.reaching(folder):
            self._download(self._finished_under(folder))

    def unsent(self) -> dict[Path, _Signature]:
        return {file: now for file, now in self._files().items() if self._in_s3.get(file) != now}

    def send(self) -> None:
        """Send what is new or changed. A running step may be replacing and removing files meanwhile."""
        changed = self.unsent()
        for manifest in sorted((file for file in changed if file.name == MANIFEST), key=lambda file: len(file.parts)):
            if manifest in changed:
                members = {file: changed.pop(file) for file in (manifest, *_listed(manifest)) if file in changed}
                with s3.reaching(self.address(manifest.parent)):
                    self._send_folder(manifest, members)
        # Oldest first: a run's record goes before its checkpoint, and a cell set after its review.
        for file in sorted(changed, key=changed.__getitem__):
            with s3.reaching(self.address(file)), suppress(FileNotFoundError), file.open("rb") as stream:
                self._upload(stream, self.address(file))
                self._in_s3[file] = changed[file]

    def prune(self) -> None:
        """Delete from S3 the files that were here and that the step has removed."""
        for file in self._in_s3.keys() - self._files().keys():
            with s3.reaching(self.address(file)):
                self._delete(self.address(file))
            del self._in_s3[file]

    def _send_folder(self, manifest: Path, members: dict[Path, _Signature]) -> None:
        """S3 has no rename. Files go to a hidden place first, and the manifest warns readers while they move in."""
        folder, content = self.address(manifest.parent), manifest.read_bytes()
        hidden = folder / f"{DRAFT_PREFIX}{secrets.token_hex(6)}"
        drafts = {file: hidden / str(number) for number, file in enumerate(members) if file != manifest}
        stale = {file for file in self._in_s3 if file.is_relative_to(manifest.parent) and not file.exists()}
        # Checkpoints inside an output are not its files: they stay until the step has ended.
        stale &= {manifest.parent / name for name in self._earlier_names(folder)}

        def upload(file: Path) -> None:
            with file.open("rb") as stream:
                self._upload(stream, drafts[file])

        def move_in(file: Path) -> None:
            self._s3.copy({"Bucket": folder.bucket, "Key": drafts[file].key}, folder.bucket, self.address(file).key)

        try:
            _in_parallel(upload, drafts)
            names = sorted(file.relative_to(manifest.parent).as_posix() for file in {*_listed(manifest), *stale})
            self._put(folder / MANIFEST, json.dumps(json.loads(content) | {"files": names, _INCOMPLETE: True}).encode())
            _in_parallel(lambda file: self._delete(self.address(file)), stale)
            _in_parallel(move_in, drafts)
            self._put(folder / MANIFEST, content)
            self._in_s3 = {file: was for file, was in self._in_s3.items() if file not in stale} | members
        finally:
            # Also those of a writer that was killed. Drafts that stay are never read.
            with suppress(OSError, InputError), s3.reaching(folder):
                for each in list(s3.objects_under(self._s3, folder)):
                    if each.parts[len(folder.parts)].startswith(DRAFT_PREFIX):
                        self._delete(each)

    def _earlier_names(self, folder: Address) -> list[str]:
        if not s3.is_object(self._s3, folder / MANIFEST):
            return []
        return list(json.load(self._s3.get_object(Bucket=folder.bucket, Key=(folder / MANIFEST).key)["Body"])["files"])

    def _files(self) -> dict[Path, _Signature]:
        files = {}
        for file in self.root.rglob("*"):
            with suppress(FileNotFoundError):
                if file.is_file() and not _is_draft(file.relative_to(self.root)):
                    files[file] = _signature(file)
        return files

    def _finished_under(self, folder: Address) -> list[Address]:
        return [each for each in s3.objects_under(self._s3, folder) if not _is_draft(each)]

    def _download(self, addresses: list[Address]) -> None:
        def download(address: Address) -> None:
            file = self.local(address)
            file.parent.mkdir(parents=True, exist_ok=True)
            self._s3.download_file(address.bucket, address.key, str(file))
            self._in_s3[file] = _signature(file)

        _in_parallel(download, [address for address in addresses if self.local(address) not in self._in_s3])

    def _stand_in(self, address: Address) -> None:
        if (file := self.local(address)) not in self._in_s3:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
            self._in_s3[file] = _signature(file)

    def _try_writing(self, folder: Address) -> None:
        """So that a key without the right to write is refused before the work, and not after it."""
        trial = folder / f"{DRAFT_PREFIX}{secrets.token_hex(6)}"
        self._put(trial, b"")
        self._delete(trial)

    def _upload(self, stream: BinaryIO, address: Address) -> None:
        self._s3.upload_fileobj(stream, address.bucket, address.key)

    def _put(self, address: Address, content: bytes) -> None:
        self._s3.put_object(Bucket=address.bucket, Key=address.key, Body=content)

    def _delete(self, address: Address) -> None:
        self._s3.delete_object(Bucket=address.bucket, Key=address.key)


def _in_parallel(transfer: Callable[..., None], items: Iterable[Path]) -> None:
    with ThreadPoolExecutor(s3.TRANSFERS) as pool:
        list(pool.map(transfer, items))


def _signature(file: Path) -> _Signature:
    status = file.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def _is_draft(path: Path) -> bool:
    return any(part.startswith(DRAFT_PREFIX) for part in path.parts)


def _listed(manifest: Path) -> list[Path]:
    return [manifest.parent / name for name in json.loads(manifest.read_bytes())["files"]]


def _is_incomplete(manifest: Path) -> bool:
    with suppress(ValueError, AttributeError):
        return json.loads(manifest.read_bytes()).get(_INCOMPLETE) is True
    return False
