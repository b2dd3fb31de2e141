"""The time and peak memory of importing a generated TMX, at two sizes."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

UNIT = """<tu tuid="{number}" changedate="20240305T091500Z">
  <tuv xml:lang="en-US"><seg>{source} <ph x="1"/> {number}.</seg></tuv>
  <tuv xml:lang="de-DE"><seg>{target} <ph x="1"/> {number}.</seg></tuv>
</tu>
"""


def write_tmx(path: Path, units: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("aeiouäbdghklmnrst", k=3 + n % 7)) for n in range(20_000)]
    with path.open("w", encoding="utf-8") as file:
        file.write('<tmx version="1.4"><header srclang="en-US"/><body>\n')
        for number in range(units):
            length = chance.randint(3, 25)
            source, target = (" ".join(chance.choices(words, k=length)) for _ in range(2))
            file.write(UNIT.format(number=number, source=source, target=target))
        file.write("</body></tmx>\n")


def measure(units: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        tmx = Path(folder, "export.tmx")
        write_tmx(tmx, units)
        command = [sys.executable, "-m", "omoide", "add", f"{folder}/memory", str(tmx), "--json"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:  # Progress shows.
            report = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        assert status == 0 and json.loads(report)["added"] == units, report
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        print(
            f"{units:9,} units, {tmx.stat().st_size / 1e6:5,.0f} MB of TMX: {seconds:6.1f} s "
            f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), peak {peak:,.0f} MB",
            flush=True,
        )
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=400_000, help="units in the larger file")
    units = parser.parse_args().units
    small, large = measure(units // 10), measure(units)
    print(f"Ten times the units take {large / small:.1f} times as long.")


if __name__ == "__main__":
    main()
