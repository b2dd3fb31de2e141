"""How to decode. Apart from the loops, so that choosing needs no torch."""

from dataclasses import dataclass

from omoide.core.errors import InputError

WIDEST_BEAM = 64


@dataclass(frozen=True)
class Settings:
    beam: int = 1
    drafts: bool = True
    raw: bool = False
    max_length: int | None = None  # output tokens a sentence

    def __post_init__(self) -> None:
        if not 1 <= self.beam <= WIDEST_BEAM:
            raise InputError(f"The beam is {self.beam}; choose a width from 1 to {WIDEST_BEAM}.")
        if self.max_length is not None and self.max_length < 1:
            raise InputError(f"The maximum length is {self.max_length}; choose 1 or more tokens.")
