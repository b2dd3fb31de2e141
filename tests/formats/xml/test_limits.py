import pytest

from omoide.core.errors import InputError
from omoide.formats.pairs import read_pairs
from omoide.formats.xml.stream import read_elements

DOCUMENTS = {
    "a.tmx": '<tmx><body><tu><tuv lang="en"><seg>{}</seg></tuv></tu></body></tmx>',
    "a.xlf": "<xliff><file><trans-unit><source>{}</source></trans-unit></file></xliff>",
    "a.tbx": "<martif><termEntry><term>{}</term></termEntry></martif>",
}


def entities(levels, copies):
    rules = (f'<!ENTITY e{n + 1} "{f"&e{n};" * copies}">' for n in range(levels))
    return f'<!DOCTYPE d [<!ENTITY e0 "word">{"".join(rules)}]>'


@pytest.mark.parametrize("name", DOCUMENTS)
@pytest.mark.parametrize(
    ("doctype", "text", "limit"),
    [
        ("", "<g>" * 300 + "</g>" * 300, "limit of 256 levels"),
        (entities(9, 10), "&e9;", "limit of 5 times its size"),
        (entities(50, 1), "&e50;", "limit of 19 levels"),
        ("", "a" * 10_500_000, "10,000,000"),
    ],
    ids=["nesting", "expansion", "nested entities", "size"],
)
def test_a_refusal_names_the_limit(name, doctype, text, limit, write):
    with pytest.raises(InputError, match=limit):
        list(read_pairs(write(name, doctype + DOCUMENTS[name].format(text)), None))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_no_other_file_is_read(name, write):
    doctype = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{write("other.txt", "text").as_uri()}">]>'
    with pytest.raises(InputError, match="Entity 'e' not defined"):
        list(read_pairs(write(name, doctype + DOCUMENTS[name].format("&e;")), None))


def test_groups_that_were_read_are_let_go(write):
    path = write("a.xlf", "<xliff>" + "<group><unit/></group>" * 100 + "</xliff>")
    for unit in read_elements(path, "xliff", ["unit"]):
        assert len(list(unit.getparent().itersiblings(preceding=True))) <= 1
