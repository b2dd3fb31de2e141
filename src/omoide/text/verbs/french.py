"""French verbs, whose forms follow from the ending of the infinitive."""

import re
from dataclasses import dataclass

import regex

from omoide.text.verbs.base import Wording
from omoide.text.verbs.english import Clause, Use

# An infinitive's ending, and what replaces it for "vous", for "il" and in the participle.
_CONJUGATIONS = {
    r"(?<=[vf])rir": ("rez", "re", "ert"),
    r"(?<=[tv])enir": ("enez", "ient", "enu"),
    r"(?<=cour)ir": ("ez", "t", "u"),
    r"(?<=qu)érir": ("érez", "iert", "is"),
    r"(?<=cueill)ir": ("ez", "e", "i"),
    r"(?<=^(?:re)?part|^(?:res)?sort|sent)ir": ("ez", "", "i"),
    r"(?<=^ser)vir": ("vez", "t", "vi"),
    r"(?<=\w\w[^o])ir": ("issez", "it", "i"),
    r"cevoir": ("cevez", "çoit", "çu"),
    r"(?<=^v|^rev|prév)oir": ("oyez", "oit", "u"),
    r"(?<=pr)endre": ("enez", "end", "is"),
    r"(?<=[aeo]i)ndre": ("gnez", "nt", "nt"),
    r"(?<=so)udre": ("lvez", "ut", "lu"),
    r"(?<=end|ond|erd)re": ("ez", "", "u"),
    r"(?<=m)ettre": ("ettez", "et", "is"),
    r"(?<=romp)re": ("ez", "t", "u"),
    r"(?<=clu)re": ("ez", "t", ""),
    r"(?<=sui)vre": ("vez", "t", "vi"),
    r"(?<=cri)re": ("vez", "t", "t"),
    r"(?<=ui|terdi)re": ("sez", "t", "t"),
    r"(?<=^l|^rel)ire": ("isez", "it", "u"),
    r"(?<=fai)re": ("tes", "t", "t"),
    r"(?<=xtra|stra)ire": ("yez", "it", "it"),
    r"(?<=[nr])aître": ("aissez", "aît", "u"),
    r"(?<=\w\w[^i])er": ("ez", "e", "é"),
    # Most words in -ier are nouns, as fichier is.
    r"(?<=(?:if|pl|[oé]c|[ué]d|cop|ubl|^tr|^l|rel|var)i)er": ("ez", "e", "é"),
}
_NOUN = re.compile(r"danger|laser|hiver|cancer|[fl]oyer|avenir|souvenir|(?:plai|loi|dé)sir")
_ALIKE = str.maketrans("èçy", "éci")  # as in répéter and répète, or nettoyer and nettoie
_GOVERNED = r"(?:\b(?:de|à|pour|sans|par|et|ou|va|peut|doit|fait|pas)|\bd['’]) ?(?:\w{1,3}[ '’])?$"


@dataclass(frozen=True, slots=True)
class FrenchVerb:
    infinitive: str
    forms: tuple[str, ...]  # for "vous", for "il", and the participle
    complement: str = ""  # the words after the infinitive, as in "mettre à jour"
    pronoun: str = ""  # of a reflexive verb

    @classmethod
    def of(cls, target: str) -> "FrenchVerb | None":
        found = re.fullmatch(r"(se |s['’])?([^\W\d]+)((?: [\w'’]+)*)", target)
        if not found or not found[2].islower() or _NOUN.fullmatch(found[2]):
            return None
        for pattern, endings in _CONJUGATIONS.items():
            if ending := regex.search(f"{pattern}$", found[2]):
                forms = tuple(found[2][: ending.start()] + each for each in endings)
                return cls(found[2], forms, found[3], found[1] or "")
        return None

    @classmethod
    def is_instruction(cls, output: str) -> bool:
        first = output.lower().partition(" ")[0]
        return first.endswith("ez") or bool(cls.of(first))

    def is_in(self, output: str) -> bool:
        plural, singular, participle = self.forms
        forms = (
            rf"{self.infinitive.removesuffix('e')}(?:e|ez|a|ont|ait)?|{singular}|{plural}"
            rf"|{participle}e?s?"
            rf"|{plural[:-2]}(?:e|i?ez|ent|i?ons|ant|ait|aient|ation|ement|age)"
        )
        text = output.lower()
        has_verb = re.search(rf"\b(?:{forms.translate(_ALIKE)})\b", text.translate(_ALIKE))
        return bool(has_verb) and all(word in text for word in self.complement.lower().split())

    def is_misused(self, output: str, use: Use) -> bool:
        if re.search(rf"(?i)\bn(?:e |['’]){self.infinitive} pas\b", output):
            return True
        if use is Use.LABEL:  # The infinitive has to open it.
            places = re.findall(rf"(?i)(\w[ '’])?\b{self.infinitive}\b", output)
            return bool(places) and all(places) and not self.pronoun
        return use in (Use.SINGULAR, Use.PLURAL) and any(
            not re.search(_GOVERNED, output[max(each.start() - 12, 0) : each.start() + 1])
            for each in re.finditer(rf" {self.infinitive}\b", output)
        )

    def wordings(self, use: Use, clause: Clause) -> list[Wording]:
        plural, singular, participle = (form + self.complement for form in self.forms)
        # Models inflect a French infinitive well, unless it could stand as an instruction.
        infinitive = Wording(self.pronoun + self.infinitive + self.complement)
        ordered = Wording(self.forms[0] + "-vous" * bool(self.pronoun) + self.complement)
        match use:
            case Use.IMPERATIVE if clause.is_in_sentence and "please" not in clause.before:
                return [ordered]
            case Use.PROHIBITION:
                return [Wording(f"do not {plural}"), Wording(f"do not {infinitive.in_place}")]
            case Use.LABEL:  # The article shows that the next word is its object.
                return [Wording(f"{infinitive.in_place} the"), infinitive]
            case Use.SINGULAR:
                return [Wording(self.pronoun + singular), infinitive]
            case Use.PLURAL:
                return [infinitive, Wording(plural)]
            case Use.PARTICIPLE:
                return [Wording(participle)]
        return [infinitive]
