"""A command that refuses a single-valued option that is given more than once."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from omoide.core.errors import InputError


class StrictCommand(TyperCommand):
    """Click lets the last of a repeated option win, which would drop a file or a language."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if (
                isinstance(option, TyperOption)
                and count > 1
                and not (option.multiple or option.is_flag)
            ):
                raise InputError(
                    f"{' or '.join(option.opts)} is given {count} times, but takes one value; "
                    "run the command once for each."
                )
        return super().parse_args(ctx, args)
