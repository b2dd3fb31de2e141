from omoide.cli.output.fill_report import _in_one_notation


def test_an_end_tag_is_numbered_if_its_start_tag_is():
    shown = _in_one_notation("Read {1}this</a>, <b>{2}</b>", "<b>{2}</b>: Lies {1}das</a>")
    assert shown == ("Read {1}this{3}, <b>{2}</b>", "<b>{2}</b>: Lies {1}das{3}")
