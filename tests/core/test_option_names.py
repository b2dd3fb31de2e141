import pickle

import pytest

from omoide.core.errors import LanguageError
from omoide.core.option_names import as_flag, as_parameter, as_phrase


@pytest.mark.parametrize(
    ("spelling", "remedy"),
    [
        (as_flag, "pass --to or --engine torch"),
        (as_parameter, 'pass languages[1] or engine="torch"'),
        (as_phrase, "pass the target language or the server's --engine torch"),
    ],
)
def test_each_front_end_spells_an_option_and_leaves_other_text_alone(spelling, remedy):
    error = LanguageError("‹oui› --to is unclear; pass ‹to› or ‹engine=torch›.")
    error = pickle.loads(pickle.dumps(error))
    assert error.message.spelt(spelling) == f"‹oui› --to is unclear; {remedy}."
    assert error.options == ("to", "engine")
    assert str(error) == error.message.spelt(as_parameter)
