import json

import pytest
from tiny_causal import prose


def test_building_and_scoring(run, tmp_path):
    (tmp_path / "a.txt").write_text("a b\n\na  b\r\nb a\n")
    built = run("ngram", "build", "a.txt", "-o", "a.arpa", "--order", 2)
    assert built.stdout == "Wrote 5 1-grams, 6 2-grams to a.arpa.\n"
    assert "too small" in built.stderr
    assert "-0.3195" in next(r for r in (tmp_path / "a.arpa").read_text().split("\n") if "a b" in r)

    def scores(*arguments):
        printed = run("ngram", "score", "a.arpa", "--json", *arguments).stdout
        return [json.loads(line) for line in printed.splitlines()]

    (whole,), lines = scores("-i", "a.txt"), scores("-i", "a.txt", "--lines")
    assert (whole["tokens"], [each["tokens"] for each in lines]) == (9, [3, 1, 3, 3])
    assert scores("a b") == lines[:1]
    assert lines[0]["perplexity"] == pytest.approx(48 / 23, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("a </s>", [], "reserved word </s> in text 1"),
        ("\n \n", [], "no text"),
        ("a", ["--order", 0], "order is 0"),
        ("a", ["--prune", "0,2,1"], "never falling"),
        ("a", ["--prune", "some"], "such as 0,0,1"),
    ],
)
def test_bad_input_writes_nothing(run, tmp_path, text, arguments, cause):
    (tmp_path / "a.txt").write_text(text)
    assert cause in run("ngram", "build", "a.txt", "-o", "a.arpa", *arguments, ok=False).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", text)]


@pytest.mark.parametrize("reader", ["ours", "kenlm"])
def test_a_file_of_token_ids(run, tmp_path, checkpoint, tiny_lm, reader):
    kenlm = reader == "kenlm" and pytest.importorskip("kenlm", reason="a peer, installed apart")
    model, tokenizer = tiny_lm(), ["--tokenizer", checkpoint("gpt2")]
    (tmp_path / "a.txt").write_text("\n".join(prose(30)))
    built = run("ngram", "build", "a.txt", "-o", "a.arpa", "--json", *tokenizer)
    assert json.loads(built.stdout)["ngrams"][0] == model.info.vocabulary + 2  # <unk> and <s>
    text = "Save the draft, Zoë!"
    ids = " ".join(map(str, model.tokenizer.plain(text)))
    scored = json.loads(run("ngram", "score", "a.arpa", text, "--json", *tokenizer).stdout)
    assert scored["unknown"] == 0
    if kenlm:
        theirs = kenlm.Model(str(tmp_path / "a.arpa")).score(ids)
        assert scored["log10_probability"] == pytest.approx(theirs, abs=1e-3)
    else:
        assert scored == json.loads(run("ngram", "score", "a.arpa", ids, "--json").stdout)
