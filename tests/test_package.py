import os
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import omoide

ROOT = Path(__file__).parents[1]


def test_every_public_name_loads():
    assert [getattr(omoide, name).__name__ for name in omoide.__all__] == omoide.__all__
    assert omoide.__version__ == version("omoide")


def test_a_built_wheel_translates_with_a_memory(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert (tmp_path / "site/omoide/py.typed").exists()
    script = (
        "import omoide, sys; print(omoide.__file__);"
        "print(omoide.Translator(sys.argv[1]).translate('The portafilter is hot.').text)"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, ROOT / "examples/espresso.tmx"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site"), "PYTHONUTF8": "1"},
        encoding="utf-8",
    )
    assert printed.startswith(str(tmp_path / "site"))
    assert "Siebträger" in printed
