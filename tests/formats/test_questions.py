import json

import pytest

from omoide.core.errors import InputError
from omoide.formats.questions import LabelledQuestion, read_questions

EXPECTED = [
    LabelledQuestion("Who winds it?", ("Ada", "the keeper")),
    LabelledQuestion("When, roughly?", ("1901",)),
]
RECORDS = [
    {"question": "Who winds it?", "answers": ["Ada", "the keeper"]},
    {"Query": " When, roughly?", "answer": 1901},
]
SAME = {
    "a.jsonl": "".join(json.dumps(each) + "\n\n" for each in RECORDS),
    "a.csv": "question,answer\nWho winds it?,Ada\nWho winds it?,the keeper\n"
    '"When, roughly?",1901\n',
    "b.csv": "Our quiz;;\r\n;;\r\nAnswer 1;QUESTION;Answer 2\r\nAda;Who winds it?;the keeper\r\n"
    ";;\r\n1901;When, roughly?;\r\n",
    "c.csv": "Question,Correct answer,Wrong answer,Alternative answer\n"
    'Who winds it?,Ada,Bo,the keeper\n"When, roughly?",1901,1066,\n',
    "a.tsv": "\ufeffq\ta1\ta2\nWho winds it?\tAda\tthe keeper\nWhen, roughly?\t1901\n",
}


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_questions(tmp_path / name)


@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_same_questions(tmp_path, name):
    assert read(tmp_path, name, SAME[name]) == EXPECTED


def test_a_passage_may_stand_for_the_answer(tmp_path):
    expected = [LabelledQuestion("Why?", (), "7")]
    assert read(tmp_path, "a.csv", "Question,Passage ID\nWhy?,7\n") == expected
    assert read(tmp_path, "a.jsonl", '{"question": "Why?", "passage_id": 7}') == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "Who?,Ada\nWhen?,1901\n", "no header"),
        ("a.csv", "question,answer\n", "holds no question"),
        ("a.csv", "question,answer\nWho?,Ada\nWhen?,\n", "neither an answer .* line 3"),
        ("a.csv", "question,answer\n,Ada\n", "an answer but no question"),
        ("a.csv", "question,answers\nWho?,\"['Ada', 'Bo']\"\n", "a list as an answer"),
        ("a.jsonl", '{"text": "Who?", "answer": "Ada"}', "question"),
        ("a.pdf", "x", "no file of questions"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)
