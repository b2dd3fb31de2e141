"""The look-up of Translate Toolkit's tmserver, and of amaGama."""

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from omoide.core.errors import InputError, LanguageError
from omoide.server.http.languages import codes_of, tag
from omoide.server.http.parameters import Given
from omoide.server.http.request_context import Reader, Writer
from omoide.server.services.translation import check_size

BASES = "/tmserver", "/api/v1"


class _Text(PathConvertor):
    regex = r"[\s\S]*"  # with slashes and line breaks


register_url_convertor("text", _Text())
router = APIRouter(include_in_schema=False)


@router.get("/languages")
@router.get("/languages/")
async def languages(call: Reader) -> dict[str, list[str]]:
    def listed(side: int) -> list[str]:
        codes = (code for pair in call.workspace.pairs() for code in codes_of(pair[side]))
        return [*dict.fromkeys(code.lower().replace("-", "_") for code in codes)]

    return {"sourceLanguages": listed(0), "targetLanguages": listed(1)}


@router.get("/{source}/{target}/unit/{text:text}")
async def look_up(
    call: Reader, given: Given, source: str, target: str, text: str
) -> list[dict[str, object]]:
    least, most = given.number("min_similarity", 70), given.number("max_candidates", 5)
    text = text or given.required("source")
    try:
        stack = call.workspace.stack(tag(source), tag(target))
    except LanguageError:  # Clients pair any listed source with any listed target.
        return []
    hits = await run_in_threadpool(call.service.translating.matches, stack, text)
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
async def add(call: Writer, given: Given, source: str, target: str, text: str) -> dict[str, int]:
    if not (text := given.optional("source") or text):
        raise InputError("The parameter source is missing or empty; send it.")
    check_size([text, translation := given.required("target")])
    stack, context = call.workspace.stack(tag(source), tag(target)), given.optional("context")
    entry = await run_in_threadpool(call.workspace.learn, stack, text, translation, context)
    return {"id": entry.id}
