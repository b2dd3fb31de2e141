import pytest
import tiny_world

from omoide.core.errors import InputError
from omoide.formats.questions import LabelledQuestion
from omoide.methods.retrieval.resources import Setup
from omoide.methods.retrieval.training.shared.corpus import Corpus
from omoide.methods.retrieval.training.shared.linking import link


def positives(memories, *labels, answers=()):
    asked = [LabelledQuestion("Where does the kaven grow?", answers, each) for each in labels]
    return [each.positive for each in link(Corpus(memories, Setup()), asked)]


@pytest.fixture
def named(passages_of, tmp_path):
    """Its entries 1 to 4 share the name "100", the next four "101", and so on."""
    records = [{"id": 100 + n // 4, "text": text} for n, text in enumerate(tiny_world.PASSAGES)]
    memory = passages_of()
    memory.add_file(tiny_world.write_questions(tmp_path / "named.jsonl", records))
    return memory


def test_a_passage_is_given_by_the_number_that_search_shows(world, caplog):
    assert positives([world], "7", "#9") == [6, 8]
    assert not caplog.records


def test_among_names_a_number_needs_its_mark(named):
    assert positives([named], "#9") == [8]
    with pytest.raises(InputError, match="such as '9', are not in the memory"):
        positives([named], "9")


def test_in_a_stack_a_number_is_no_id(world, named):
    with pytest.raises(InputError, match="with one memory"):
        positives([world, named], "#9")


def test_of_entries_with_one_name_the_one_with_the_answer_is_taken(named):
    assert positives([named], "101", answers=("Lima",))[0] in (6, 7)
    assert positives([named], "100")[0] in (0, 1)


def test_unknown_ids_are_reported_though_the_answer_is_found(world, caplog):
    assert positives([world], "500", "2", answers=("Lisbon",)) == [0, 1]
    assert "1 of 2 values of passage_id, such as '500'" in caplog.text


def test_ids_that_do_not_fit_their_answers_are_reported(world, caplog):
    assert positives([world], "5", "6", "1", answers=("Lisbon",)) == [4, 5, 0]
    assert "2 of 3 questions name a passage that lacks their answer" in caplog.text
