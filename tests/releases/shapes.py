"""The fields of a JSON value, a line each."""

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number"}
_TABLES = "controls", "failed", "forms", "origins", "others", "skipped"  # whose keys are data


def shape(value, path=""):
    if isinstance(value, dict) and value:
        is_table = path.rpartition(".")[2] in _TABLES
        for name, each in value.items():
            yield from shape(each, f"{path}.{'*' if is_table else name}".lstrip("."))
    elif isinstance(value, list) and value:
        for each in value:
            yield from shape(each, f"{path}[]")
    else:
        yield f"{path}: {_TYPES.get(type(value), 'empty')}"


def without_empty(lines):
    """A field that is null or empty in one sample is described by another in which it is not."""

    def is_described(path):
        starts = f"{path}.", f"{path}[", f"{path}:"
        return any(each.startswith(starts) and each != f"{path}: empty" for each in lines)

    return {x for x in lines if not (x.endswith(": empty") and is_described(x.rpartition(":")[0]))}
