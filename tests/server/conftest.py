from pathlib import Path

import pytest
from serving import serving

import omoide

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    """Memories: two stacked for German, one for French, documents, and those of two clients."""
    folder = tmp_path_factory.mktemp("served")
    for name, target, pairs in [
        ("first", "de", {"Delete %d files from %s": "%d Dateien aus %s löschen"}),
        ("french", "fr", {"Save": "Enregistrer"}),
        ("acme", "de", {"Open the vault": "Tresor öffnen"}),
        ("beta", "de", {"Open the vault": "Gruft öffnen"}),
        ("common", "de", {"Close": "Zumachen"}),
        ("tokyo", "ja", {"Save": "保存"}),
    ]:
        for pair in pairs.items():
            omoide.Memory.open(folder / name, create=True).add(*pair, languages=("en", target))
    omoide.Memory.open(folder / "notes", create=True).add_file(EXAMPLES / "lighthouse.txt")
    return folder


@pytest.fixture(scope="package")
def server(folder):
    memories = folder / "first", EXAMPLES / "espresso.tmx", folder / "french", folder / "notes"
    clients = "acme=acme", "acme=common", "beta=beta", "beta=common", "tokyo=tokyo"
    with serving(
        *(f"--memory={each}" for each in memories),
        *(f"--client={each.replace('=', f'={folder}/')}" for each in clients),
    ) as server:
        yield server


@pytest.fixture
def http(server):
    return server.http
