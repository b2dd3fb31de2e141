import subprocess
import sys

SCRIPT = """
import sys
from omoide.text.segmentation.stop_words import stop_words
print("bm25s" in sys.modules, sorted(stop_words("de")), "bm25s" in sys.modules, sep="\\n")
"""


def test_bm25s_is_imported_only_while_the_cache_lacks_its_lists(tmp_path, monkeypatch):
    monkeypatch.setenv("OMOIDE_CACHE", str(tmp_path))

    def run():
        return subprocess.check_output([sys.executable, "-X", "utf8", "-c", SCRIPT]).splitlines()

    _, words, _ = first = run()
    assert b"'und'" in words
    assert first == [b"False", words, b"True"]
    assert run() == [b"False", words, b"False"]
    (tmp_path / "stop-words.json").write_text("damaged")
    assert run() == first
