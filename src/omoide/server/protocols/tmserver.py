"""The look-up of Translate Toolkit's tmserver, and of amaGama."""

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from omoide.core.errors import InputError, LanguageError
from omoide.server.http.languages import codes_of, tag
from omoide.server.http.parameters import Params
from omoide.server.http.request_context import ReadAccess, WriteAccess
from omoide.server.services.translation import check_size

BASES = "/tmserver", "/api/v1"


class _Text(PathConvertor):
    regex = r"[\s\S]*"  # with slashes and line breaks


register_url_convertor("text", _Text())
router = APIRouter(include_in_schema=False)


@router.get("/languages")
@router.get("/languages/")
async def languages(ctx: ReadAccess) -> dict[str, list[str]]:
    def listed(side: int) -> list[str]:
        codes = (code for pair in ctx.workspace.pairs() for code in codes_of(pair[side]))
        return [*dict.fromkeys(code.lower().replace("-", "_") for code in codes)]

    return {"sourceLanguages": listed(0), "targetLanguages": listed(1)}


@router.get("/{source}/{target}/unit/{text:text}")
async def look_up(
    ctx: ReadAccess, params: Params, source: str, target: str, text: str
) -> list[dict[str, object]]:
    least, most = params.number("min_similarity", 70), params.number("max_candidates", 5)
    text = text or params.required("source")
    try:
        stack = ctx.workspace.stack(tag(source), tag(target))
    except LanguageError:  # Clients pair any listed source with any listed target.
        return []
    hits = await run_in_threadpool(ctx.service.translating.matches, stack, text)
    return [
        {
            "source": hit.entry.source,
            "target": hit.entry.target,
            "quality": round(100 * hit.score),
            "rank": round(100 * hit.score, 2),
            "context": hit.entry.context or "",
        }
        for hit in hits
        if hit.score and round(100 * hit.score) >= least
    ][:most]


@router.api_route("/{source}/{target}/unit/{text:text}", methods=["PUT", "POST"])
async def add(
    ctx: WriteAccess, params: Params, source: str, target: str, text: str
) -> dict[str, int]:
    if not (text := params.optional("source") or text):
        raise InputError("The parameter source is missing or empty; send it.")
    check_size([text, translation := params.required("target")])
    stack, context = ctx.workspace.stack(tag(source), tag(target)), params.optional("context")
    entry = await run_in_threadpool(ctx.workspace.learn, stack, text, translation, context)
    return {"id": entry.id}
