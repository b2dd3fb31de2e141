"""How each family of models is told which languages to translate between."""

import logging
from dataclasses import dataclass, replace

import langcodes

from omoide.core.entries import Languages
from omoide.core.errors import LanguageError, ModelError
from omoide.models.specs.info import LANGUAGE, Chat, ModelInfo
from omoide.models.tokenization.tokenizer import Tokenizer
from omoide.text.languages import base

_INSTRUCTED_FAMILIES = ("t5", "mt5", "umt5", "longt5", "switch_transformers")
INSTRUCTION = "Translate from {source} to {target}:\n"  # of each of a chat model's questions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prompt:
    """The tokens around a source. Its repr, with these names, is hashed into a fingerprint."""

    source_prefix: list[int]
    source_suffix: list[int]
    decoder_start: list[int]


@dataclass(frozen=True)
class Turns:
    """The tokens that turn a pair into a few-shot example, as an earlier turn of the chat."""

    after_source: list[int]
    after_target: list[int]


def make_conversation(
    name: str, info: ModelInfo, tokenizer: Tokenizer, languages: Languages
) -> tuple[ModelInfo, Prompt, Turns]:
    """Set up a causal model to translate. The returned facts end an output with its turn."""
    source, target = map(_english_name, languages)
    chat = info.chat or _plain_chat(name, info, tokenizer, target)
    wording = INSTRUCTION.format(source=source, target=target) if info.chat else f"{source}:\n"
    instruction = _instruction(tokenizer, wording)
    # A byte-level tokenizer needs no unknown token, and may use that name for an end token.
    unknown = info.unknown if info.unknown in tokenizer.plain("a\ue000") else None
    specials = sorted({*info.specials, *chat.specials, chat.end})
    return (
        replace(info, end=chat.end, unknown=unknown, specials=specials, target_prefix=[]),
        Prompt(chat.opening + instruction, chat.cue[:-1], chat.cue[-1:]),
        Turns(chat.after_question, chat.after_answer + instruction),
    )


def instructed(info: ModelInfo, tokenizer: Tokenizer, instruction: str) -> Prompt:
    tokens = _instruction(tokenizer, f"{instruction.strip()} ") if instruction.strip() else []
    return Prompt(info.source_prefix + tokens, info.source_suffix, info.decoder_start)


def _plain_chat(name: str, info: ModelInfo, tokenizer: Tokenizer, target: str) -> Chat:
    """A template for a base model: a list, with each text below its language's name."""
    newline = tokenizer.plain("a\n")[-1]
    if tokenizer.text_of(newline) != "\n":
        raise ModelError(
            f"{name} has neither a chat template nor a token for a line break; "
            "choose a chat model, or a translation model such as google-t5/t5-small."
        )
    logger.warning("%s has no usable chat template, so it is given a plain list of pairs.", name)
    cue = [newline, *_instruction(tokenizer, f"{target}:\n")]
    return Chat(info.source_prefix, cue, [newline, newline], cue, newline, [])


def make_prompt(name: str, info: ModelInfo, tokenizer: Tokenizer, languages: Languages) -> Prompt:
    def refuse(offer: str) -> LanguageError:
        return LanguageError(
            f"{name} does not translate {languages} ({offer}); pass ‹model› with one that does."
        )

    def fill(template: list[int], language: str) -> list[int]:
        if LANGUAGE not in template:
            return template
        token = _language_token(info, language)
        if token is None:
            raise refuse(f"it has no token for {language}")
        return [token if each == LANGUAGE else each for each in template]

    own_pair = info.source_language, info.target_language
    for own, wanted in zip(own_pair, languages, strict=True):
        # Longer codes may name a group of languages, which we cannot check.
        if own and len(own) == 2 and _language(own) != _language(wanted):
            raise refuse("it translates " + "→".join(map(str, own_pair)))

    prefix = fill(info.source_prefix, languages.source)
    if info.family == "marian" and info.language_tokens:
        only_target = _language(info.target_language or "") == _language(languages.target)
        if not only_target or _language_token(info, languages.target) is not None:
            prefix = fill([LANGUAGE], languages.target) + prefix
    elif info.prompts:
        pair = "_to_".join(map(base, languages))
        if pair not in info.prompts:
            raise refuse("it translates " + ", ".join(info.prompts).replace("_to_", "→"))
        prefix = prefix + _instruction(tokenizer, info.prompts[pair])
    elif info.family in _INSTRUCTED_FAMILIES:
        source, target = map(_english_name, languages)
        prefix = prefix + _instruction(tokenizer, f"translate {source} to {target}: ")
    return Prompt(
        prefix,
        fill(info.source_suffix, languages.source),
        fill(info.decoder_start, languages.target),
    )


def _instruction(tokenizer: Tokenizer, text: str) -> list[int]:
    """Tokenise text that a word will follow, since its last space may belong to that word."""
    return tokenizer.source(f"{text}a")[0][: -len(tokenizer.source("a")[0])]


def _language(code: str) -> str:
    """The language of a code, with members of a macrolanguage (cmn, arb) under its name."""
    try:
        return langcodes.Language.get(code).prefer_macrolanguage().language or code
    except ValueError:
        return code


def _language_token(info: ModelInfo, language: str) -> int | None:
    """The token that names `language`: >>deu<<, __de__, de_DE or deu_Latn."""
    tags = {
        code.strip("<>_").removesuffix("_XX").replace("_", "-"): token
        for code, token in info.language_tokens.items()
    }
    fitting = [tag for tag in tags if _language(tag) == _language(language)]
    closest = min(fitting, key=lambda tag: langcodes.tag_distance(language, tag), default=None)
    return None if closest is None else tags[closest]


def _english_name(language: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(base(language), language))
