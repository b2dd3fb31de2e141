"""LibreTranslate's API."""

from urllib.parse import quote

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse

from omoide.core.errors import InputError
from omoide.formats.inputs import CATALOGS
from omoide.server.http.downloads import download
from omoide.server.http.languages import codes_of, detected, is_unserved_probe, sources_of, tag
from omoide.server.http.parameters import Given, Parameters
from omoide.server.http.request_context import Anyone, Call, require_done
from omoide.server.services.translation import MOST_CHARACTERS, check_size
from omoide.text.languages import english_name

router = APIRouter(include_in_schema=False)


def _allow(call: Call, given: Parameters, write: bool = False) -> None:
    call.allow(write, given.optional("api_key"), missing=400)


@router.post("/translate")
async def translate(call: Anyone, given: Given) -> dict[str, object]:
    _allow(call, given)
    texts, target = given.texts("q"), tag(given.required("target"))
    is_auto = given.required("source").lower() == "auto"
    if (kind := given.optional("format") or "text") not in ("text", "html"):
        raise InputError(f"The format {kind!r} is not supported; choose text or html.")
    alternatives = given.number("alternatives", 0)
    if is_auto:
        sources = await sources_of(call.workspace, texts, target)
    else:
        sources = [(tag(given.required("source")), 1.0)] * len(texts)
    outputs = {place: [text] for place, text in enumerate(texts)}
    for source in dict.fromkeys(source for source, _ in sources):
        if not is_unserved_probe(call.workspace, texts, source, target):
            places = [place for place, each in enumerate(sources) if each[0] == source]
            stack, its = call.workspace.stack(source, target), [texts[place] for place in places]
            done = await call.texts(stack, its, kind == "html", alternatives)
            outputs |= zip(places, done, strict=True)
    reply: dict[str, list[object]] = {"translatedText": [each[0] for each in outputs.values()]}
    if is_auto:
        reply["detectedLanguage"] = [_detection(*each) for each in sources]
    if alternatives:
        reply["alternatives"] = [each[1:] for each in outputs.values()]
    return {name: each if given.is_list("q") else each[0] for name, each in reply.items()}


@router.get("/languages")
async def languages(call: Anyone) -> list[dict[str, object]]:
    targets: dict[str, list[str]] = {}
    for source, target in call.workspace.pairs():
        for code in codes_of(source):
            targets[code] = [*dict.fromkeys(targets.get(code, []) + codes_of(target))]
        for code in codes_of(target):
            targets.setdefault(code, [])
    return [{**_named(code), "targets": its} for code, its in targets.items()]


@router.post("/detect")
async def detect(call: Anyone, given: Given) -> list[dict[str, object]]:
    _allow(call, given)
    ((best, *others),) = await detected(call.workspace, ["\n".join(given.texts("q"))])
    return [_detection(*each) for each in (best, *(o for o in others[:2] if o[1] >= 0.05))]


@router.post("/translate_file")
async def translate_file(call: Anyone, given: Given) -> dict[str, str]:
    _allow(call, given)
    if not (upload := given.file("file")):
        raise InputError("The parameter file is missing; send it as multipart/form-data.")
    source, target = given.required("source"), tag(given.required("target"))
    if source.lower() == "auto":
        beginning = (await upload.read(4096)).decode(errors="ignore")
        ((source, _),) = await sources_of(call.workspace, [beginning], target)
    stack = call.workspace.stack(tag(source), target)
    async with call.job(upload.filename or "", upload) as job:
        require_done(await call.result(call.service.jobs.start_fill(job, stack)))
    assert job.output
    name = quote(f"{job.id}.{job.output.name}")
    return {"translatedFileUrl": f"{call.visit.base}/download_file/{name}"}


@router.get("/download_file/{name}")
async def download_file(call: Anyone, name: str) -> FileResponse:
    """Clients send no key here. The name cannot be guessed."""
    return download(call.service.jobs.get(call.workspace, name.partition(".")[0]))


@router.post("/suggest")
async def suggest(call: Anyone, given: Given) -> dict[str, bool]:
    _allow(call, given, write=True)
    check_size(pair := [given.required("q"), given.required("s")])
    source, target = given.required("source"), tag(given.required("target"))
    if source.lower() == "auto":
        ((source, _),) = await sources_of(call.workspace, pair[:1], target)
    stack = call.workspace.stack(tag(source), target)
    await run_in_threadpool(call.workspace.learn, stack, pair[0], pair[1])
    return {"success": True}


@router.get("/frontend/settings")
async def settings(call: Anyone) -> dict[str, object]:
    source, target = next(iter(call.workspace.pairs()), ("en", "de"))
    return {
        "charLimit": MOST_CHARACTERS,
        "frontendTimeout": 500,
        "apiKeys": bool(call.keys),
        "keyRequired": bool(call.keys),
        "suggestions": any(map(call.workspace.is_writable, call.workspace.memories)),
        "filesTranslation": True,
        "supportedFilesFormat": [".txt", *CATALOGS],
        "language": {"source": _named(source), "target": _named(target)},
    }


@router.get("/health")
async def health() -> dict[str, str]:
    return {"status": "ok"}


def _detection(language: str, probability: float) -> dict[str, object]:
    return {"confidence": round(100 * probability, 1), "language": language}


def _named(code: str) -> dict[str, str]:
    return {"code": code, "name": english_name(code)}
