from datetime import UTC, datetime

import pytest

from omoide.core.entries import Pair, Skipped
from omoide.core.errors import InputError
from omoide.formats.pairs import declared_languages, read_pairs

GOOD = '{"source": "a", "target": "b"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fields(encoding, write):
    text = (
        '{"Source": " Size\u2028", "TARGET": "Größe", "context": "menu", "name": "n1",'
        ' "time": "2024-03-05T10:15:00+01:00", "id": 7}\r\n'
        "\r\n"
        '{"source": "a", "target": null}\r\n'
        '{"source": "\\ud83d\\udd27", "target": "b", "context": null, "time": "2024-03-05"}'
    )
    path = write("a.jsonl", text.encode(encoding))
    assert declared_languages(path, "en", "de") == (None, None)
    assert list(read_pairs(path, None)) == [
        Pair(" Size\u2028", "Größe", "menu", "n1", datetime(2024, 3, 5, 9, 15, tzinfo=UTC), 1),
        Skipped("blank"),
        Pair("🔧", "b", time=datetime(2024, 3, 5, tzinfo=UTC), line=4),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"source": "a", "targ', "cut off"),
        ('["a", "b"]', "not JSON Lines"),
        pytest.param("[" * 100_000, "1,000 levels", id="deep"),
        ('{"en": "a", "de": "b"}', 'no field "source"'),
        ('{"source": "a"}', 'no field "target"'),
        ('{"source": "a", "target": 1}', '"target" that is not a string'),
        ('{"source": {}, "target": "b"}', '"source" that is not a string'),
        ('{"source": "a", "Source": "c", "target": "b"}', "twice"),
        ('{"source": "a", "target": "b", "name": "\\ud83d"}', "lone surrogate"),
        ('{"source": "a", "target": "b", "time": "01/02/2024"}', "01/02/2024"),
    ],
)
def test_a_fault_names_its_line(line, cause, write):
    with pytest.raises(InputError, match=f"{cause}.* at line 2;"):
        list(read_pairs(write("a.jsonl", GOOD + line), None))
