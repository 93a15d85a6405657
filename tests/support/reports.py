"""Reads the data out of a page that `report` wrote."""

import json

import lxml.html

from support.projects import cli


def contents_in(page):
    return json.loads(lxml.html.fromstring(page).get_element_by_id("contents").text)


def report_of(root):
    status, page, errors = cli(root, "report", "-o", "-")
    assert status == 0, errors
    return contents_in(page)
