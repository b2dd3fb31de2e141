"""Weblate's engines, run by Weblate's own Python: a line of JSON calls a function below.

No database is needed: the projects, languages and units are Weblate's models, never saved.
"""

import json
import sys

import django
from django.conf import settings
from weblate import settings_example

settings.configure(
    **{name: value for name, value in vars(settings_example).items() if name.isupper()}
    | {
        "SECRET_KEY": "for tests",
        "SITE_DOMAIN": "localhost",
        "DATA_DIR": sys.argv[1],
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "LOGGING": {},
    }
)
django.setup()

from django.core.cache import cache  # noqa: E402
from django.utils.module_loading import import_string  # noqa: E402
from weblate.checks.flags import Flags  # noqa: E402
from weblate.lang.models import Language, Plural  # noqa: E402
from weblate.trans.models import Component, Project, Translation, Unit  # noqa: E402

ENGINES = {
    "libretranslate": "weblate.machinery.libretranslate.LibreTranslateTranslation",
    "modernmt": "weblate.machinery.modernmt.ModernMTTranslation",
    "tmserver": "weblate.machinery.tmserver.TMServerTranslation",
}


def save_settings(engine, for_project=False, allowed=()):
    """The form's errors. It calls `validate_settings`."""
    settings.ALLOWED_MACHINERY_DOMAINS = list(allowed)
    form = engine.settings_form(
        type(engine), engine.settings, allow_private_targets=not for_project
    )
    return [message for messages in form.errors.values() for message in messages]


def translate(engine, text, target="de", flags="", glossary=""):
    """As the editor's tab of suggestions does."""
    forms = engine.translate(_unit(text, target, flags, glossary))
    return [[each["text"], each["quality"]] for form in forms for each in form]


def translate_all(engine, texts, flags=""):
    """As automatic translation does."""
    units = [_unit(text, "de", flags, "") for text in texts]
    engine.batch_translate(units)
    return [unit.machinery["translation"][0] for unit in units]


def sent(engine, text, flags):
    return engine.cleanup_text(text, _unit(text, "de", flags, ""))[0]


def glossaries(engine):
    return engine.list_glossaries()


def delete_oldest_glossary(engine):
    engine.delete_oldest_glossary()


def _language(code):
    language = Language(id=hash(code) % 10**9, code=code)
    language.plural = Plural(id=language.id, language=language)
    return language


def _unit(text, target, flags, glossary):
    project, source, language = Project(id=1, slug="shop"), _language("en"), _language(target)
    component = Component(id=1, slug="app", project=project, source_language=source)
    component.file_format = "po"
    translation = Translation(id=1, component=component, language=language, plural=language.plural)
    cache.set(project.get_glossary_tsv_cache_key(source, language), glossary)
    unit = Unit(translation=translation, source=text)
    unit.source_unit, unit.all_flags = unit, Flags(flags)
    return unit


if __name__ == "__main__":
    for line in sys.stdin:
        function, name, configuration, arguments = json.loads(line)
        cache.clear()
        try:
            engine = import_string(ENGINES[name])(configuration)
            reply = {"result": globals()[function](engine, **arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), flush=True)
