"""A file's bytes as text."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

import webencodings

from service.files.notes import Notes, RecordError, some

_LONE_RETURN = re.compile(r"\r(?=[^\n])")
STRAY_BYTES = re.compile("[\udc80-\udcff]+")  # as the error handler `surrogateescape` keeps them


def utf8_text(path: Path, data: bytes, encoding: str | None, notes: Notes) -> tuple[bytes, str]:
    """The file's text as UTF-8, and a remark if some of its bytes were not in its encoding."""
    text, encoding = decode(data, encoding)
    if _LONE_RETURN.search(text, 0, 1 << 20):
        text = _LONE_RETURN.sub("\n", text)
    if len(re.findall("\0+", text[:1000])) > 20:
        fix = "Name its encoding by --encoding, such as utf-16-le."
        raise RecordError(f"cannot read {path} as text. {fix}")
    if text.isascii() or not STRAY_BYTES.search(text):
        return text.encode(), ""
    lines = [i for i, line in enumerate(text.split("\n"), 1) if STRAY_BYTES.search(line)]
    remark = (
        f"undecodable bytes in line{'s' * (len(lines) > 1)} {some(lines, 3)} are not "
        f"{encoding}, and were taken for Windows-1252; --encoding names another"
    )
    notes.add(str(path), remark)
    return STRAY_BYTES.sub(_as_western, text).encode(), f" Note that {remark}."


def decode(data: bytes, name: str | None) -> tuple[str, str]:
    """The text and its encoding: that of its byte-order mark, or else the one named, or UTF-8."""
    named = webencodings.Encoding(name or "utf-8", codecs.lookup(name or "utf-8"))
    text, encoding = webencodings.decode(data, named, "surrogateescape")
    return text, encoding.name


def _as_western(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("windows-1252", "replace")
