"""How an editor's buffer relates to its file: whether it is saved, and whether saving it would change other bytes.

An editor decodes a file in an encoding of its own choice, and may give all its lines one kind of end.
LSP tells a server neither, so both are inferred from the buffer.
"""

import re
from collections.abc import Iterable

from includemap.refactor import writer
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.text import (
    LINE_BREAK,
    Span,
    decode,
    replace_spans,
    split_lines,
    utf16_length,
    utf16_prefix,
    with_newlines,
)

# The encodings that editors offer for a file with no byte order mark.
_EDITOR_ENCODINGS = (
    *("utf-8", "cp932", "gb18030", "cp950", "big5hkscs", "cp949", "euc_jp", "koi8_r", "koi8_u", "mac_roman"),
    *(f"cp{number}" for number in (*range(1250, 1259), 437, 850, 852, 857, 865, 866, 874)),
    *(f"iso8859_{number}" for number in range(1, 17) if number != 12),
)
_UNDECODED = re.compile("[\ufffd\udc80-\udcff]+")


def has_unsaved_changes(file: str, buffer: str) -> bool:
    """False for a file that cannot be read."""
    try:
        return not _is_decoding_of(buffer, DISK.data(file, limits.SOURCE_BYTES))
    except UnreadableError:
        return False


def editor_would_damage(file: str, buffer: str | None) -> bool:
    """Whether an editor that edits and saves the file may change other bytes. `buffer` is None if it is not open."""
    try:
        data = DISK.data(file, limits.SOURCE_BYTES)
    except UnreadableError:
        return False
    text = decode(data)
    ends = set(LINE_BREAK.findall(text))
    if len(ends) > 1 or "\r" in ends:
        return True
    if buffer is not None and not _is_decoding_of(buffer, data):
        # The user is about to save it in this editor in any case, so only a failed decoding counts.
        return buffer.count("\ufffd") > text.count("\ufffd")
    is_utf8 = b"\0" not in data and not _UNDECODED.search(text.replace("\ufffd", ""))
    return not is_utf8 or (buffer is not None and _comparable(buffer) != _comparable(text))


def edit_saved_file(root: str, file: str, buffer: str, replacements: Iterable[tuple[Span, str]]) -> None:
    """Makes edits that were worked out for a saved buffer in the file itself. Raises WriteError."""
    try:
        text = DISK.read(file, limits.SOURCE_BYTES)
    except UnreadableError as error:
        raise writer.WriteError(str(error), [file]) from error
    shown, stored = ([*split_lines(one), ""] for one in (buffer, text))

    def position(line: int, column: int) -> tuple[int, int]:
        """Maps a buffer's position to the file's, by whichever side of it is the same in both decodings."""
        in_buffer, in_file = ("".join(lines[line : line + 1]).rstrip("\r\n") for lines in (shown, stored))
        before = utf16_prefix(in_buffer, column)
        after = in_buffer[len(before) :]
        if in_file.startswith(before):
            return line, column
        if in_file.endswith(after):
            return line, utf16_length(in_file) - utf16_length(after)
        raise writer.WriteError("the edit falls between characters of an unknown encoding", [file])

    def with_its_line_end(new: str, line: int) -> str:
        if "\ufffd" in new:
            raise writer.WriteError("the edit holds characters of an unknown encoding", [file])
        end = LINE_BREAK.search("".join(stored[line : line + 1])) or LINE_BREAK.search(text)
        return with_newlines(new).replace("\n", end[0] if end else "\n")

    edits = [
        ((*position(*span[:2]), *position(*span[2:])), with_its_line_end(new, span[0]))
        for span, new in replacements
    ]
    with writer.locked(root):
        writer.write(root, {file: (text, replace_spans(text, edits))})


def _is_decoding_of(buffer: str, data: bytes) -> bool:
    wanted = _comparable(buffer)
    return wanted == _comparable(decode(data)) or (
        not data.isascii()
        and any(wanted == _comparable(data.decode(encoding, "replace")) for encoding in _EDITOR_ENCODINGS)
    )


def _comparable(text: str) -> str:
    """An editor may end the last line, and decoders differ in how many marks they give for bad bytes."""
    return _UNDECODED.sub("\ufffd", with_newlines(text.removeprefix("\ufeff")).rstrip("\n"))
