"""The route that corrects grammar."""

from typing import Annotated

from pydantic import BaseModel, Field

from omoide.core import results
from omoide.server.api.schemas import Body, Entry, MemoryId, api_router
from omoide.server.http.request_context import ReadAccess
from omoide.server.services.workspace import Workspace

router = api_router("correction")


class Draft(Body):
    text: Annotated[str, Field(max_length=10_000)]
    memory: MemoryId = Field(None, description="By default, those that hold corrections.")


class Precedent(Entry):
    """A pair with the same correction: its source's start to end became its target's."""

    start: int
    end: int
    target_start: int
    target_end: int


class Edit(BaseModel):
    """Offsets count the code points of `source`."""

    start: int
    end: int
    before: str
    after: str
    example: Precedent | None = Field(description="Null where no pair has this correction.")

    @classmethod
    def of(cls, edit: results.Edit, workspace: Workspace) -> "Edit":
        example = None
        if found := edit.example:
            fields = Entry.fields_of(found.entry, workspace) | found.offsets()
            example = Precedent.model_validate(fields)
        return cls(
            start=edit.start, end=edit.end, before=edit.before, after=edit.after, example=example
        )


class Correction(BaseModel):
    source: str
    text: str
    edits: list[Edit]
    warnings: list[str]


@router.post("/correct")
async def correct(ctx: ReadAccess, body: Draft) -> Correction:
    memories = ctx.workspace.corrections(body.memory)
    done = await ctx.read(lambda s: s.corrector(memories).correct(body.text))
    edits = [Edit.of(edit, ctx.workspace) for edit in done.edits]
    return Correction(source=done.source, text=done.text, edits=edits, warnings=list(done.warnings))
