"""The request and response schemas that several routes of `/api` share."""

from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from omoide.core import entries, results
from omoide.server.services.translation import MOST_CHARACTERS
from omoide.server.services.workspace import Workspace

LARGEST_ID = 2**53 - 1

Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]
Code = Annotated[str | None, Field(max_length=40, examples=[None])]
MemoryId = Annotated[int | None, Field(ge=1, le=LARGEST_ID)]


class Error(BaseModel):
    error: str


def api_router(tag: str) -> APIRouter:
    errors: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error}, 422: {"model": Error}}
    described = Depends(HTTPBearer(auto_error=False))  # `request_context.py` checks the key.
    return APIRouter(prefix="/api", tags=[tag], responses=errors, dependencies=[described])


class Body(BaseModel):
    """A misspelt field is refused, and not passed over."""

    model_config = ConfigDict(extra="forbid", strict=True)


class InLanguages(Body):
    """A language that is left out is that of the first pair that fits."""

    source_language: Code = None
    target_language: Code = None


class Entry(BaseModel):
    """A pair has `source` and `target`, and a passage has `text`."""

    memory: int | None
    id: int
    source: str | None
    target: str | None
    context: str | None
    text: str | None
    title: str | None
    name: str | None
    time: datetime
    file: str | None = Field(description="The file's name, or null for what was added directly.")
    line: int | None
    page: int | None
    reference: bool = Field(description="Whether it is a reference's; `memory` is then null.")

    @classmethod
    def fields_of(cls, entry: entries.Entry, workspace: Workspace) -> dict[str, Any]:
        is_pair, origin = bool(entry.target), entry.origin
        return {
            "memory": workspace.id_of(entry.memory),
            "id": entry.id,
            "source": entry.source if is_pair else None,
            "target": entry.target if is_pair else None,
            "context": entry.context if is_pair else None,
            "text": None if is_pair else entry.text,
            "title": None if is_pair else entry.context,
            "name": entry.name,
            "time": entry.time,
            "file": origin.file and PurePath(origin.file).name,
            "line": origin.line,
            "page": origin.page,
            "reference": entry.is_reference,
        }

    @classmethod
    def of(cls, entry: entries.Entry, workspace: Workspace) -> "Entry":
        return cls(**cls.fields_of(entry, workspace))


class Hit(Entry):
    score: float

    @classmethod
    def found(cls, hit: results.SearchHit, workspace: Workspace) -> "Hit":
        return cls(**cls.fields_of(hit.entry, workspace), score=hit.score)


class Span(BaseModel):
    """Offsets count code points. `entry` is null where the model or the input gave the text."""

    start: int
    end: int
    entry: int | None
    memory: int | None

    @classmethod
    def of(cls, span: results.Span, workspace: Workspace) -> "Span":
        memory = workspace.id_of(span.memory) if span.memory else None
        return cls(start=span.start, end=span.end, entry=span.entry, memory=memory)
