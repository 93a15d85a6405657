"""Reads a tag file, which lists includes between documented files only."""

from includemap.doxygen.markup import parse_xml, text_of
from includemap.doxygen.names import key_of
from includemap.doxygen.records import FileRecord, Listed, Reading


def read_tags(text: str, name: str) -> Reading:
    if "<tagfile" not in text[:4096]:
        return Reading()
    root = parse_xml(text, "tagfile")
    files = []
    for compound in root.iterfind("compound[@kind='file']"):
        includes = tuple(
            Listed(include.get("id", ""), text_of(include)) for include in compound.iterfind("includes")
        )
        path = text_of(compound.find("path")) + text_of(compound.find("name"))
        files.append(FileRecord(key_of(text_of(compound.find("filename"))), path, includes=includes))
    return Reading(tuple(files), doxygen=root.get("doxygen_version", ""))
