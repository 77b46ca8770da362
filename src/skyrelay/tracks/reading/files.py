"""From paths, folders and globs to the bytes of each file, out of any archive."""

import glob
import gzip
import tarfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePath
from typing import IO

from skyrelay.problems import InputError

MIB = 2**20
# Tracks pack 5 to 30 times; a bomb packs 1,000 times at each level.
FREE_BYTES, MOST_EXPANSION, MOST_BYTES = 64 * MIB, 200, 8192 * MIB
MOST_NESTING = 4
MOST_MEMBERS = 200_000

DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError)
REFUSAL = (NotImplementedError, RuntimeError)  # how zipfile reports odd methods and passwords


def find_files(patterns: Iterable[str | PathLike[str]]) -> dict[Path, bool]:
    """Each file once, and whether it was asked for by name rather than found in a folder."""
    found: dict[Path, tuple[Path, bool]] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        matches = [path] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        files = [(file, file == path) for match in matches for file in _files_under(Path(match))]
        if not files:
            cause = "the folder is empty" if path.is_dir() else "no such file or folder"
            raise InputError(f"{pattern}: {cause}. Check the path.")
        found |= {file.resolve(): (file, named) for file, named in files}
    return dict(found.values())


def report_skipped(skipped: list[str], found: bool, nothing: str) -> None:
    """Warn of the files that held something else, or refuse if no file held what was wanted."""
    if not found:
        raise InputError(skipped[0] if skipped else nothing)
    for message in skipped:
        warnings.warn(f"Skipped {message}", stacklevel=3)


def unpack(path: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of the file, or of each file in it."""
    with path.open("rb") as file:
        try:
            yield from _Unpacker(file).contents(str(path), file, 0)
        except DAMAGE as error:
            raise InputError(
                f"{path}: the archive is truncated or damaged ({error}). Fetch it again."
            ) from None
        except REFUSAL as error:
            raise InputError(f"{path}: cannot unpack it ({error}). Unpack it first.") from None


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [p for p in sorted(path.rglob("*")) if p.is_file() and _visible(p.relative_to(path))]


def _visible(path: PurePath) -> bool:
    """False for what operating systems and spreadsheets leave lying about."""
    return not any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


class _Unpacker:
    """Unpacks one file, and stops as soon as it grows out of all proportion to what was read."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.unpacked_bytes = 0
        self.members = 0

    def contents(self, name: str, stream: IO[bytes], depth: int) -> Iterator[tuple[str, bytes]]:
        self.members += 1
        if depth > MOST_NESTING or self.members > MOST_MEMBERS:
            raise self._endless()
        magic = stream.read(262)
        stream.seek(0)
        if magic.startswith(b"\x1f\x8b"):
            yield from self.contents(name, self._drain(gzip.GzipFile(fileobj=stream)), depth + 1)
        elif magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(name, stream, depth)
        elif magic[257:] == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                for entry in tar:
                    inner = tar.extractfile(entry) if entry.isfile() else None
                    if inner and _visible(PurePath(entry.name)):
                        content = self._drain(inner)
                        yield from self.contents(f"{name}/{entry.name}", content, depth + 1)
        else:
            yield name, stream.read()

    def _zip(self, name: str, stream: IO[bytes], depth: int) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(stream) as archive:
            workbook = "xl/workbook.xml" in archive.namelist()
            for entry in archive.infolist():
                # zipfile only bounds its memory for these two methods.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError("it is not packed with deflate")
                content = self._drain(archive.open(entry))
                if not workbook and not entry.is_dir() and _visible(PurePath(entry.filename)):
                    yield from self.contents(f"{name}/{entry.filename}", content, depth + 1)
        if workbook:
            stream.seek(0)
            yield from _sheets(name, stream.read())

    def _drain(self, packed: IO[bytes] | gzip.GzipFile) -> BytesIO:
        content = BytesIO()
        while chunk := packed.read(MIB):
            self.unpacked_bytes += content.write(chunk)
            allowed = FREE_BYTES + MOST_EXPANSION * self.file.tell()
            if self.unpacked_bytes > min(allowed, MOST_BYTES):
                raise self._endless()
        content.seek(0)
        return content

    def _endless(self) -> InputError:
        return InputError(
            f"{self.file.name}: the archive unpacks beyond the limits ({MOST_EXPANSION} times its "
            f"size, {MOST_BYTES // MIB // 1024} GiB, {MOST_MEMBERS:,} files or {MOST_NESTING} "
            "archives deep). If you trust it, unpack it first."
        )


def _sheets(name: str, workbook: bytes) -> Iterator[tuple[str, bytes]]:
    """Each sheet as CSV, so that its header is found and its cells are read in the same way."""
    import fastexcel
    import polars as pl

    try:
        sheets = pl.read_excel(
            workbook, sheet_id=0, has_header=False, infer_schema_length=0, raise_if_empty=False
        )
    except fastexcel.FastExcelError as error:
        raise InputError(f"{name}: the workbook is damaged ({error}). Save it again.") from None
    filled = {title: cells for title, cells in sheets.items() if cells.height}
    for title, cells in filled.items():
        label = name if len(filled) == 1 else f"{name}/{title}"
        yield label, cells.write_csv(include_header=False).encode()
