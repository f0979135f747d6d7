"""From bytes to lines: compression, encoding and line ends."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from eoslab.errors import EoslabError

MAX_LINE = 1_000_000  # characters
MAX_FILE = 8 * 2**30  # bytes, once unpacked
_BLOCK = 2**20
_MARKS = {  # UTF-32 comes first because its little-endian mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"PAR1\x15": "a Parquet file",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
# What UTF-8 for a Latin, Greek or Cyrillic letter or a typographic mark looks like; rare in Windows-1252.
_UTF8_LIKE = re.compile(b"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.stat().st_size > MAX_FILE:
            raise _too_large(path)
        if not path.is_file():
            raise EoslabError(f"{path} is not a regular file.")
        with path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
    except OSError as error:
        raise EoslabError(f"Cannot read {path}: {error.strerror or error}.") from error


def _too_large(path: Path) -> EoslabError:
    return EoslabError(f"{path} holds over {MAX_FILE / 2**30:g} GiB of text, the limit. Take a sample of it.")


def _blocks(path: Path) -> Iterator[bytes]:
    size = lines = 0
    with _open(path) as file:
        try:
            while block := cast(io.BufferedIOBase, file).read1(_BLOCK):
                size, lines = size + len(block), lines + block.count(b"\n")
                if size > MAX_FILE:
                    raise _too_large(path)
                yield block
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise EoslabError(
                f"{path}, line {lines + 1}: the archive is truncated or damaged ({error}). Copy it again."
            ) from error


def _head(path: Path) -> bytes:
    head = b""
    for block in _blocks(path):
        head += block
        if len(head) >= _BLOCK:
            break
    return head


def is_blank(path: Path) -> bool:
    return not _head(path).strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")


def detect_encoding(path: Path) -> str:
    head = _head(path)
    for magic, kind in _NOT_TEXT.items():
        if head.startswith(magic):
            raise EoslabError(f"{path} is {kind}. Unpack it or save it as TSV or CSV text; gzip is fine.")
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    for encoding in ("utf-16-le", "utf-16-be"):
        if head.count(0) > len(head) // 8 and head[encoding == "utf-16-le" :: 2].count(0) > 0.9 * head.count(
            0
        ):
            return encoding
    decoder, broken, utf8_like = codecs.getincrementaldecoder("utf-8")("surrogateescape"), 0, False
    size = unbroken = 0
    for block in _blocks(path):
        size += len(block)
        unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
        if unbroken > 4 * MAX_LINE:
            return "utf-8"  # reading stops at this line, and names it
        broken += len(_UNDECODED.findall(decoder.decode(block)))
        utf8_like = utf8_like or bool(_UTF8_LIKE.search(block))
    # A mixture, or mostly letters outside ASCII, is not Western Windows text: reading names the first fault.
    return "cp1252" if broken and not utf8_like and broken < 0.2 * size else "utf-8"


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Lines with their ends. Only the file's own line end separates them, never U+2028 or the like."""
    encoding = encoding or detect_encoding(path)
    try:
        head = _head(path).decode(encoding, "ignore")
    except LookupError:
        raise EoslabError(f"encoding = {encoding!r}: give a codec's name, such as utf-8 or cp1251.") from None
    newline = "\r" if "\r" in head and "\n" not in head.rstrip("\n") else "\n"
    number = size = 0
    with _open(path) as file:
        text = io.TextIOWrapper(file, encoding, "surrogateescape", newline)
        try:
            while line := text.readline(MAX_LINE + 3):
                number, size = number + 1, size + len(line)
                if len(line) > MAX_LINE and len(line.rstrip("\r\n")) > MAX_LINE:
                    raise EoslabError(f"{path}, line {number}: over {MAX_LINE:,} characters, the limit.")
                if size > MAX_FILE:
                    raise _too_large(path)
                if "\0" in line:
                    raise EoslabError(
                        f"{path}, line {number}: a NUL character, so the file is damaged or not text."
                    )
                if not line.isascii() and _UNDECODED.search(line):
                    raise UnicodeError
                yield line.removeprefix("\ufeff")  # on any line: files are often concatenated
        except UnicodeError:
            raise EoslabError(
                f"{path}, line {max(number, 1)}: this is not {encoding} text. "
                "Save the whole file as UTF-8, or set `encoding`."
            ) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise EoslabError(
                f"{path}, line {number + 1}: the archive is truncated or damaged ({error}). Copy it again."
            ) from error
