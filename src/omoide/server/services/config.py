"""What whoever runs a server chooses. No request can change any of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from omoide.core.entries import Languages, Sides
from omoide.text.languages import compatible

JOB_SECONDS = 4 * 3600


@dataclass(frozen=True)
class Choices:
    languages: Sides = (None, None)  # for memories that state none, or for no memory at all
    models: Mapping[Languages | None, str] = field(default_factory=dict)  # None: any other pair
    beam: int = 1
    glossary: Path | None = None
    retriever: str | None = None
    reader: str | None = None
    language_model: str | None = None
    corrector: str | None = None
    corrector_prompt: str | None = None
    engine: str | None = None
    device: str | None = None
    job_memory: int | None = None  # bytes; by default half of the machine's
    job_seconds: int = JOB_SECONDS

    def model_for(self, languages: Languages) -> str | None:
        fitting = (name for pair, name in self.models.items() if pair and fits(pair, languages))
        return self.models.get(languages) or next(fitting, self.models.get(None))


def fits(first: Languages, second: Languages) -> bool:
    return compatible(first.source, second.source) and compatible(first.target, second.target)
