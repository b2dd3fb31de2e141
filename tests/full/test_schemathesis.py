"""schemathesis, on the description that the server gives of `/api`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from serving import serving

import omoide

EXAMPLES = Path(__file__).parents[2] / "examples"
RUN_MODELS = r"^/api/(translate|search|ask|inspect|complete)$"
# Ids and names drawn at random would stop nearly every request at the door.
CONFIGURATION = """
[dictionaries.entries]
values = [1, 2, 3, 4, 5, 6, 7, 8]
[dictionaries.names]
values = ["a.tmx", "a.csv", "a.po", "a.txt", "a.md", "a.json", "a.pdf", "a.xlsx", "a.tmx.gz"]
[parameters]
"path.id" = { dictionary = "entries", probability = 0.5 }
"query.name" = { dictionary = "names", probability = 0.7 }
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    omoide.Memory.open(folder / "pairs", create=True).add_file(EXAMPLES / "espresso.tmx")
    omoide.Memory.open(folder / "notes", create=True).add_file(EXAMPLES / "lighthouse.txt")
    with serving("--memory", folder / "pairs", "--memory", folder / "notes") as server:
        yield server


@pytest.mark.parametrize(
    ("choice", "memory", "examples"),
    [
        (["--include-path-regex", RUN_MODELS], None, 30),
        (["--exclude-path-regex", RUN_MODELS], None, 20),
        (["--include-path-regex", "/memories/"], 1, 30),
        (["--include-path-regex", "/memories/"], 2, 30),
    ],
    ids=["models", "the rest", "pairs", "passages"],
)
def test_no_request_causes_a_server_error(server, tmp_path, choice, memory, examples):
    fixed = f'"path.memory" = {memory}' if memory else ""
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION + fixed)
    result = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            *(f"{server.url}/api/openapi.json", *choice),
            *("--checks", "not_a_server_error,response_schema_conformance"),
            *("--seed", "1", "--max-examples", str(examples), "--generation-database", "none"),
            *("--request-timeout", "300", "--suppress-health-check", "all", "--no-color"),
        ],
        cwd=tmp_path,
        env=os.environ | {"no_proxy": "*"},
        capture_output=True,
        text=True,
    )
    print(result.stdout, result.stderr, server.log.read_text())
    assert result.returncode == 0
