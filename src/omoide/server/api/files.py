"""The routes that import, export and fill files."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse

from omoide.core.errors import InputError
from omoide.formats.export import write_entries
from omoide.memory.importing.uploads import Upload
from omoide.memory.matching import for_export
from omoide.server.api.schemas import Id, api_router
from omoide.server.http.request_context import JobAccess, ReadAccess, WriteAccess, download
from omoide.server.services.errors import ConflictError
from omoide.server.services.jobs import queue as jobs
from omoide.text.languages import normalise
from omoide.text.style.address.languages import Formality

router = api_router("files")

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_TAKES_FILE = {"requestBody": {"required": True, "content": _BYTES}}
_GIVES_FILE: dict[str, Any] = {
    "response_class": FileResponse,
    "responses": {200: {"content": _BYTES}},
}

Name = Annotated[str, Query(max_length=1000, description="Its ending tells the format.")]
Code = Annotated[str, Query(max_length=40)]


class Job(BaseModel):
    id: str
    name: str
    state: jobs.State
    stage: str | None
    done: int
    total: int | None
    result: dict[str, Any] | None = Field(
        description="An import's kind, added, removed, skipped and file (its name in the memory); "
        "a fill's approved, review, skipped, withheld (those skipped for low confidence), "
        "warnings and least_confident (the units to read first)."
    )
    error: str | None
    notices: list[str] = Field(description="How the file was read, and any warnings.")
    warnings: list[str] = Field(description="Those of the notices that are warnings.")

    @classmethod
    def of(cls, job: jobs.Job) -> "Job":
        return cls.model_validate(job, from_attributes=True)


@router.post("/memories/{memory}/imports", status_code=202, openapi_extra=_TAKES_FILE)
async def import_file(
    ctx: WriteAccess,
    memory: Id,
    name: Name,
    source_language: Code = "",
    target_language: Code = "",
    encoding: Annotated[str, Query(max_length=40, description="As `add --encoding`.")] = "",
    columns: Annotated[str, Query(max_length=40, description="As `add --columns`: 2,3.")] = "",
    replace: Annotated[
        bool, Query(description="It is a new version of the upload of this name.")
    ] = False,
    refuse_namesake: Annotated[
        bool, Query(description="Reply 409, with `namesakes`, instead of keeping both.")
    ] = False,
) -> Job:
    """The body is the file. All of it is in the memory once the job is done, and else none.

    If an upload with other bytes has its name, both are kept, and this one gets a number.
    """
    workspace = ctx.workspace
    opened = workspace.writable(workspace.memory(memory))
    # A memory that states its languages refuses a file of another variant, unless told.
    unstated = None if opened.languages[1] else workspace.languages_of(opened)
    source, target = unstated or (None, None)
    source = normalise(source_language) if source_language else source
    target = normalise(target_language) if target_language else target
    async with ctx.job(name) as job:
        if refuse_namesake and not replace:
            await run_in_threadpool(_refuse_namesake, Upload(opened, job.input), job.name)
        if await ctx.request.is_disconnected():  # Its client has cancelled the upload.
            raise ClientDisconnect
        ctx.service.jobs.start_import(
            job, opened, (source, target), replace, encoding or None, columns or None
        )
    return Job.of(job)


def _refuse_namesake(upload: Upload, name: str) -> None:
    if name in upload.namesakes and not upload.earlier_name():
        raise ConflictError(
            f"Another {name} was uploaded before; keep both, or replace it.",
            namesakes=upload.namesakes,
        )


@router.get("/memories/{memory}/export", **_GIVES_FILE)
def export(
    ctx: ReadAccess,
    memory: Id,
    format: Literal["jsonl", "tmx", "csv", "tsv", "po", "xlf"] = "jsonl",
) -> FileResponse:
    opened, folder = ctx.workspace.memory(memory), tempfile.mkdtemp(prefix="omoide-export-")
    path = Path(folder, f"memory.{format}")
    try:
        languages = ctx.workspace.languages_of(opened) or opened.languages
        write_entries(path, for_export(opened), languages, opened.kind)
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error, InputError):
            raise InputError(error.message.template.replace(str(path), path.name)) from None
        raise
    return FileResponse(
        path,
        filename=f"{opened.path.stem}.{format}",
        media_type="application/octet-stream",
        background=BackgroundTask(shutil.rmtree, folder),
    )


@router.post("/fills", status_code=202, openapi_extra=_TAKES_FILE)
async def fill_file(
    ctx: ReadAccess,
    name: Name,
    source_language: Code = "",
    target_language: Code = "",
    fast: Annotated[bool | None, Query(description="As for `/translate`.")] = None,
    min_confidence: Annotated[
        float | None, Query(ge=0, le=1, description="Units under it stay untranslated.")
    ] = None,
    formality: Annotated[Formality | None, Query(description="As for `/translate`.")] = None,
) -> Job:
    """The body is a catalog, a page or a text. The job's file is the same with translations."""
    stack = ctx.workspace.stack(source_language, target_language)
    quality = ctx.workspace.config.quality(fast, min_confidence, formality)
    async with ctx.job(name) as job:
        ctx.service.jobs.start_fill(job, stack, quality)
    return Job.of(job)


@router.get("/jobs/{id}")
async def get_job(ctx: JobAccess, id: str) -> Job:
    return Job.of(ctx.service.jobs.get(ctx.workspace, id))


@router.delete("/jobs/{id}")
async def cancel_job(ctx: JobAccess, id: str) -> Job:
    """A cancelled import has changed nothing. The reply is 409 if it is too late."""
    job = ctx.service.jobs.get(ctx.workspace, id)
    ctx.allow(write=job.is_import)
    if not await run_in_threadpool(ctx.service.jobs.cancel, job):
        cause = "has ended" if job.ended else "is storing its entries"
        raise ConflictError(f"The job {cause}, and can no longer be cancelled.")
    return Job.of(await asyncio.wrap_future(job.future))


@router.get("/jobs/{id}/file", **_GIVES_FILE)
async def get_file(ctx: JobAccess, id: str) -> FileResponse:
    return download(ctx.service.jobs.get(ctx.workspace, id))
