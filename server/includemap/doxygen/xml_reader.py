"""Reads a file compound of Doxygen's XML output."""

from includemap.doxygen.markup import parse_xml, text_of
from includemap.doxygen.records import FileRecord, FormError, Listed, Reading


def read_xml(text: str, name: str) -> Reading:
    if not text.strip():
        raise FormError("it is empty")
    if 'kind="file"' not in text[:4096].replace("'", '"'):
        return Reading()
    root = parse_xml(text, "doxygen")
    files = []
    for compound in root.iterfind("compounddef[@kind='file']"):
        location = compound.find("location")
        path = text_of(compound.find("compoundname")) if location is None else location.get("file", "")
        includes = tuple(
            Listed(include.get("refid", ""), text_of(include)) for include in compound.iterfind("includes")
        )
        brief = text_of(compound.find("briefdescription"))
        files.append(FileRecord(compound.get("id", name), path, brief, includes, complete=True))
    return Reading(tuple(files), doxygen=root.get("version", ""))
