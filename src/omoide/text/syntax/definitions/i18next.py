"""i18next's nesting: `$t(key)`, `$t(key, {"count": 2})`. Its `{{x}}` is in `handlebars.py`."""

from omoide.text.syntax.base import Syntax

SYNTAX = Syntax(starts="$", patterns={"argument": r"\$t\((?:[^()]|\([^()]*+\)){1,999}+\)"})
