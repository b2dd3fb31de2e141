"""The server's routes, with their parameters and JSON."""

from pathlib import Path
from unittest.mock import patch

from releases.in_process import served
from releases.shapes import shape
from serving import finished

from omoide.server.http.parameters import Parameters
from omoide.server.protocols import libretranslate, modernmt, modernmt_memories, tmserver

_LIMITS = "default", "minimum", "maximum", "maxLength", "maxItems"


def facts(samples):
    choices = {"models": {None: samples.translator}, "retriever": samples.retriever}
    with served(Path("pairs"), Path("passages"), engine="torch", **choices) as http:
        yield from _described(http.get("api/openapi.json").json())
        yield from _left_open(http, samples)
        others = set(_other_protocols(http, samples))
    yield from others
    routers = {"": (libretranslate, modernmt, modernmt_memories), "BASE": (tmserver,)}
    for base, modules in routers.items():
        for route in (each for module in modules for each in module.router.routes):
            for method in route.methods:
                heading = f"route {base}{route.path_format} {method}"
                assert heading in dict(others), f"{heading} needs a request here."
    yield from (("route BASE", f"is {base}") for base in tmserver.BASES)


def _described(description):
    """From OpenAPI. FastAPI holds the real replies of `/api` to it."""
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            heading = f"route {path} {method.upper()}"
            for each in operation.get("parameters", ()):
                line = _field(each["name"], each["schema"], each["required"])
                yield heading, f"takes {line}, in the {each['in']}"
            for each in operation.get("requestBody", {}).get("content", {}).values():
                yield heading, f"takes {_type(each['schema'])}"
            for status, reply in operation["responses"].items():
                kinds = [_type(each["schema"]) for each in reply.get("content", {}).values()]
                yield heading, " ".join([f"gives {status}", *kinds])
    for name, schema in description["components"]["schemas"].items():
        for field, its in schema["properties"].items():
            yield f"schema {name}", _field(field, its, field in schema.get("required", ()))


def _field(name, schema, is_required):
    parts = [schema, *schema.get("anyOf", ())]
    given = ((key, repr(each[key])) for each in parts for key in _LIMITS if key in each)
    limits = [f"{key} {value.removesuffix('.0')}" for key, value in given]
    return ", ".join([f"{name}: {_type(schema)}", *["required"] * is_required, *limits])


def _type(schema):
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "items" in schema:
        return f"{_type(schema['items'])}[]"
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    return " | ".join(map(repr, schema.get("enum", ()))) or schema.get("format") or schema["type"]


def _left_open(http, samples):
    """What OpenAPI calls only an object."""
    inspection = http.post("api/inspect", json={"query": "door window"}).raise_for_status().json()
    yield from (("route /api/inspect POST", f"gives {line}") for line in shape(inspection))
    formats = http.get("api/status").json()["formats"]
    yield from (("schema Status", line) for line in shape(formats, "formats"))
    for route, file in ("memories/1/imports", "pairs.jsonl"), ("fills", "app.po"):
        job = finished(http, http.post(f"api/{route}?name={file}", content=Path(file).read_bytes()))
        yield from (("schema Job", line) for line in shape(job["result"], "result"))
    for route in "api/openapi.json", "":
        yield f"route /{route} GET", f"gives {http.get(route).headers['content-type']}"


class _Watched(dict):
    """Parameters that note which names a route looks for."""

    def __init__(self, values, names):
        super().__init__(values)
        self._names = names

    def get(self, name):
        self._names.add(name)
        return super().get(name)


def _other_protocols(http, samples):
    found, real = [], Parameters.__init__

    def call(method, route, address=None, files=None, status=200, **given):
        names = set()
        with patch.object(Parameters, "__init__", lambda p, its: real(p, _Watched(its, names))):
            body = {"data": given, "files": files} if files else {"json": given}
            reply = http.request(method, address or route, **body)
        assert reply.status_code == status, (route, reply.text)
        is_json = reply.headers["content-type"] == "application/json"
        label = "gives" if status == 200 else "refuses with"
        lines = [f"{label} {each}" for each in (shape(reply.json()) if is_json else ["a file"])]
        lines += [f"takes {name}" for name in names]
        found.extend((f"route {route} {method}", line) for line in lines)
        return reply.json() if is_json else None

    text, pair = samples.source, {"source": "en", "target": "de"}
    for q in text, [text]:
        call("POST", "/translate", q=q, source="auto", target="de", alternatives=1)
        call("GET", "/translate", q=q, target="de", alt_translations=1)
        call("GET", "/translate/detect", q=q)
    for method in "POST", "GET":
        call(method, "/translate", status=400)
    call("POST", "/detect", q=text)
    call("POST", "/suggest", q="Rye", s="Roggen", **pair)
    filled = call("POST", "/translate_file", files={"file": ("a.txt", text)}, **pair)
    call("GET", "/download_file/{name}", filled["translatedFileUrl"])
    for route in "/languages", "/frontend/settings", "/health", "/translate/languages":
        call("GET", route)

    call("POST", "/memories", name="Bakery", description="Bread")
    call("GET", "/memories")
    terms = [{"language": "en", "term": "bran"}, {"language": "de", "term": "Kleie"}]
    for method in "POST", "PUT":
        route, address = "/memories/{id}/glossary", "/memories/1001/glossary"
        call(method, route, address, terms=terms)
        call(method, route, address, {"csv": ("a.csv", Path("terms.csv").read_bytes())})
        unit = {"sentence": "Oats", "translation": "Hafer", "tuid": "oats"}
        job = call(method, "/memories/{id}/content", "/memories/1001/content", **pair, **unit)
    call("GET", "/import-jobs/{id}", f"/import-jobs/{job['data']['id']}")
    for method in "GET", "PUT", "DELETE":
        call(method, "/memories/{id}", "/memories/1001")

    for route in "/languages", "/languages/":
        call("GET", f"BASE{route}", f"/tmserver{route}")
    for method in "GET", "PUT", "POST":
        route = "BASE/{source}/{target}/unit/{text}"
        call(method, route, "/tmserver/en/de/unit/", source="Rye", target="Roggen")
    return found
