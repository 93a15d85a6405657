from includemap.vfs.file_kinds import is_config_header, is_test_folder, is_test_of, may_hold_includes


def test_files_of_other_languages_that_may_hold_includes():
    names = ["a.y", "a.h.in", "image.lds.in", "board.dts", "a.F90", "a.c.j2", "a.h", "a.S", "a.md", "in"]
    assert list(filter(may_hold_includes, names)) == names[:6]


def test_tests():
    folders = ["test", "a/testing/b", "unit_tests", "a/mocks", "contest", "src/latest"]
    assert list(filter(is_test_folder, folders)) == folders[:4]
    assert [is_test_of(one, "x/a.h") for one in ("a_test.cc", "a.cc", "a_test.h")] == [True, False, False]


def test_config_headers():
    names = ["config.h", "autoconf.h", "FreeRTOSConfig.h", "configure.h", "conflict.h", "config/a.h"]
    assert list(filter(is_config_header, names)) == names[:4]
