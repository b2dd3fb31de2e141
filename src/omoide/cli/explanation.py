"""A translation with each word in the colour of the entry behind it."""

from itertools import cycle

from rich.console import Console
from rich.text import Text

from omoide.core.results import Translation

COLOURS = ("green", "cyan", "magenta", "yellow", "blue", "red")
# An entry's text must not steer the terminal.
_VISIBLE = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}


def explain(translation: Translation, stacked: bool) -> None:
    """Entry ids follow their words too, so that it reads without colour."""
    console = Console(soft_wrap=True, highlight=False)
    colours = dict(zip(((e.id, e.memory) for e in translation.entries), cycle(COLOURS)))
    memories = list(dict.fromkeys(entry.memory for entry in translation.entries))

    def label(entry: int, memory: str) -> str:
        return f"{memories.index(memory) + 1}:{entry}" if len(memories) > 1 else str(entry)

    line = Text()
    for span in translation.spans:
        text = translation.text[span.start : span.end].translate(_VISIBLE)
        if span.entry is None or span.memory is None:
            line.append(text)
        else:
            colour = colours[span.entry, span.memory]
            line.append("[", "dim").append(text, colour)
            line.append(f"]#{label(span.entry, span.memory)}", "dim")
    console.print(Text(translation.source.translate(_VISIBLE), "bold"))
    console.print(line)

    match = translation.match
    for entry in translation.entries:
        notes = [entry.memory] if stacked else []
        if match and (match.id, match.memory) == (entry.id, entry.memory):
            notes.append(f"{match.score:.0%} match")
        notes.append(str(entry.origin).replace("\\", "/").rpartition("/")[2])
        legend = Text(f"  #{label(entry.id, entry.memory)} ", colours[entry.id, entry.memory])
        legend.append(f"{entry.source} → {entry.target}".translate(_VISIBLE))
        console.print(legend.append(f"  ({', '.join(notes)})".translate(_VISIBLE), "dim"))
    if translation.text.strip() and not translation.entries:
        console.print(Text("  No word comes from a memory.", "dim"))
    console.print()
