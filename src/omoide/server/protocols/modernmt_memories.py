"""ModernMT's API: memories, their content and their glossaries.

A reply comes once the change is on disk, so every import job that a client sees has finished.
"""

import asyncio
import re
import secrets
from dataclasses import replace
from datetime import UTC, datetime

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from omoide.core.errors import InputError
from omoide.memory.annexes import Annex, Part
from omoide.server.http.languages import tag
from omoide.server.http.parameters import Parameters, Params, whole_number
from omoide.server.http.request_context import ReadAccess, RequestContext, WriteAccess, require_done
from omoide.server.protocols.modernmt import reply
from omoide.server.services import contents
from omoide.server.services.errors import NotFoundError
from omoide.server.services.translation import check_size
from omoide.server.services.workspace import Workspace

LONGEST_LABEL = 1000  # characters of a name or a description

router = APIRouter(include_in_schema=False)


@router.get("/memories")
def listing(ctx: ReadAccess) -> dict[str, object]:
    own = (_own(ctx.workspace, id) for id in range(1, len(ctx.workspace.memories) + 1))
    return reply([*own, *map(_described, ctx.workspace.annexes())])


@router.post("/memories")
def make(ctx: WriteAccess, params: Params) -> dict[str, object]:
    params.required("name")
    name, description = _label(params, "name"), _label(params, "description")
    return reply(_described(ctx.workspace.make_annex(name or "", description)))


@router.get("/memories/{id}")
def describe(ctx: ReadAccess, id: str) -> dict[str, object]:
    number, workspace = whole_number(id, "id"), ctx.workspace
    if workspace.is_own(number):
        return reply(_own(workspace, number))
    return reply(_described(workspace.annex(number)))


@router.put("/memories/{id}")
def rename(ctx: WriteAccess, params: Params, id: str) -> dict[str, object]:
    annex = ctx.workspace.annex(whole_number(id, "id"))
    name = _label(params, "name") or annex.name
    description = _label(params, "description") or annex.description
    return reply(_described(replace(annex, name=name, description=description).save()))


@router.delete("/memories/{id}")
def delete(ctx: WriteAccess, id: str) -> dict[str, object]:
    annex = ctx.workspace.annex(whole_number(id, "id"))
    annex.delete()
    return reply(_described(annex))


@router.api_route("/memories/{id}/content", methods=["POST", "PUT"])
async def content(ctx: WriteAccess, params: Params, id: str) -> dict[str, object]:
    number, workspace = whole_number(id, "id"), ctx.workspace
    if not (upload := params.file("tmx")):
        languages = workspace.pair(tag(params.required("source")), tag(params.required("target")))
        check_size(pair := [params.required("sentence"), params.required("translation")])
        name = params.required("tuid") if ctx.request.method == "PUT" else params.optional("tuid")
        memory = workspace.written(number, "pairs", languages)
        await run_in_threadpool(contents.put, memory, languages, pair[0], pair[1], name)
        return _receipt(number, 1)
    return await _import(ctx, number, "pairs", _name(params, ".tmx"), upload)


@router.api_route("/memories/{id}/glossary", methods=["POST", "PUT"])
async def glossary(ctx: WriteAccess, params: Params, id: str) -> dict[str, object]:
    workspace, annex = ctx.workspace, ctx.workspace.annex(whole_number(id, "id"))
    if (kind := params.optional("type") or "unidirectional") not in (
        "unidirectional",
        "equivalent",
    ):
        raise InputError(
            f"The type {kind!r} is not supported; choose unidirectional or equivalent."
        )
    if upload := params.file("csv"):
        return await _import(ctx, annex.id, "terms", _name(params, ".csv"), upload)
    if not all(isinstance(each, dict) for each in params.items("terms")):
        raise InputError("The terms are not objects; give each a term and a language.")
    terms = [Parameters(each) for each in params.items("terms")]
    listed = [(tag(each.required("language")), each.required("term")) for each in terms]
    check_size([term for _, term in listed])
    name, one_way = params.optional("tuid"), kind == "unidirectional"
    added = await run_in_threadpool(contents.put_terms, workspace, annex.id, listed, one_way, name)
    return _receipt(annex.id, added)


@router.get("/import-jobs/{id}")
async def import_job(_: ReadAccess, id: str) -> dict[str, object]:
    """Report a finished import. No state is kept: the id encodes the memory and the size."""
    if not (parts := re.fullmatch(r"([0-9]{1,15})-([0-9]{1,15})-[0-9a-f]{16}", id)):
        raise NotFoundError("There is no such import job; use the id that the import gave.")
    return _finished_job(id, int(parts[1]), int(parts[2]))


async def _import(
    ctx: RequestContext, id: int, part: Part, name: str, upload: UploadFile
) -> dict[str, object]:
    """Run an import job for each served language pair of the file, even if the client leaves."""
    jobs, added = ctx.service.jobs, 0
    async with ctx.job(name, upload) as job:
        pairs = await run_in_threadpool(contents.pairs_in, job.input, ctx.workspace, id)
        jobs.discard(job)
    for languages in pairs:
        memory = ctx.workspace.written(id, part, languages)
        async with ctx.job(name, upload) as job:
            require_done(await asyncio.wrap_future(jobs.start_import(job, memory, languages)))
        added += (job.result or {})["added"]
    return _receipt(id, added)


def _receipt(memory: int, size: int) -> dict[str, object]:
    return _finished_job(f"{memory}-{size}-{secrets.token_hex(8)}", memory, size)


def _finished_job(id: str, memory: int, size: int) -> dict[str, object]:
    return reply({"id": id, "memory": memory, "size": size, "progress": 1})


def _name(params: Parameters, ending: str) -> str:
    return f"modernmt{ending}{'.gz' if params.optional('compression') == 'gzip' else ''}"


def _label(params: Parameters, name: str) -> str | None:
    if len((label := params.optional(name)) or "") > LONGEST_LABEL:
        raise InputError(f"The {name} is too long; send at most {LONGEST_LABEL:,} characters.")
    return label


def _own(workspace: Workspace, id: int) -> dict[str, object]:
    path = workspace.memory(id).path
    # A file is served from a copy, which outlives it.
    changed = datetime.fromtimestamp(path.stat().st_mtime if path.exists() else 0, UTC)
    date = changed.isoformat(timespec="seconds")
    return {"id": id, "name": path.name, "description": None, "creationDate": date}


def _described(annex: Annex) -> dict[str, object]:
    labels = {"name": annex.name, "description": annex.description}
    return {"id": annex.id, **labels, "creationDate": annex.made}
