import codecs
import random

import pytest

from includemap.vfs.disk import DISK
from includemap.vfs.text import decode, encode

CODE = '#include "a.h"\r\n// {}\n#include "b.h"'
SAVED = [
    (b"", "utf-8", "é日本😀"),
    (codecs.BOM_UTF8, "utf-8", "é日本😀"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "é日本😀"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "é日本😀"),
    (b"", "latin-1", "é ÿþ"),
    (b"", "shift_jis", "表示する"),
    (b"", "gbk", "联通 中文"),
]


@pytest.mark.parametrize(("bom", "codec", "comment"), SAVED)
def test_an_edit_of_a_files_text_changes_no_other_byte(tmp_path, bom, codec, comment):
    original = bom + CODE.format(comment).encode(codec)
    (tmp_path / "a.cpp").write_bytes(original)
    text = DISK.read(str(tmp_path / "a.cpp"), 1000)
    assert text.startswith('#include "a.h"\r\n')
    expected = bom + CODE.format(comment).replace("a.h", "new/c.h").encode(codec)
    assert encode(text.replace("a.h", "new/c.h"), original) == expected


def test_any_bytes_survive():
    chance = random.Random(1)
    for _ in range(3000):
        bom = chance.choice(SAVED)[0]
        data = bom + bytes(
            chance.choices(b"a\0\n\xd8\xdc\xed\xa0\x80\xc3\xff\xfe\xef\xbb\xbf", k=chance.randrange(9))
        )
        assert encode(decode(data), data) == data
