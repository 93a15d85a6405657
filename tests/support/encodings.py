"""Files as people really save them."""

import codecs

# By name: what turns ASCII lines into the file's bytes, with a comment that an editor could damage.
SAVED = {
    "latin1": lambda text: f"{text}// café ÿ\n".encode("latin-1"),
    "sjis": lambda text: f"{text}// 表示する。\n".encode("cp932") + b"// \x87\x90.\n",
    "gbk": lambda text: f"{text}// 中文注释\n".replace("\n", "\r\n").encode("gbk"),
    "utf16le": lambda text: codecs.BOM_UTF16_LE + f"{text}// é😀\n".encode("utf-16-le"),
    "utf16be": lambda text: codecs.BOM_UTF16_BE + f"{text}// é😀\n".encode("utf-16-be"),
    "mixed": lambda text: f"{text}// a\r\n// b\r\n// c\r\n// d\r\n".encode(),
    "bom": lambda text: codecs.BOM_UTF8 + f"{text}// é\n".replace("\n", "\r\n").encode(),
    "plain": lambda text: f"{text}// é \n// no end".encode(),
}
SAFE_IN_AN_EDITOR = {"bom", "plain"}


def in_each_form(pattern, text):
    """`pattern` names a file, with {} for the form."""
    return {pattern.format(form): save(text) for form, save in SAVED.items()}
