"""German verbs: weak and strong, with a separable particle or without."""

import re
from dataclasses import dataclass

from omoide.text.verbs.base import Wording
from omoide.text.verbs.english import Clause, Use

# The principal parts of the strong and mixed verbs, but for those that are archaic or modal.
_STRONG = """
    biegen biegt bog bogen, bieten bietet bot boten, binden bindet band bunden,
    bitten bittet bat beten, blasen bläst blies blasen, bleiben bleibt blieb blieben,
    bergen birgt barg borgen, braten brät briet braten, brechen bricht brach brochen,
    brennen brennt brannte brannt, bringen bringt brachte bracht, denken denkt dachte dacht,
    dringen dringt drang drungen, empfehlen empfiehlt empfahl empfohlen,
    empfangen empfängt empfing empfangen, fahren fährt fuhr fahren, fallen fällt fiel fallen,
    fangen fängt fing fangen, finden findet fand funden, fliegen fliegt flog flogen,
    fließen fließt floss flossen, frieren friert fror froren, geben gibt gab geben,
    gehen geht ging gangen, gelten gilt galt golten, gessen gisst gaß gessen,
    gießen gießt goss gossen, ginnen ginnt gann gonnen, gleichen gleicht glich glichen,
    gleiten gleitet glitt glitten, graben gräbt grub graben, greifen greift griff griffen,
    halten hält hielt halten, heben hebt hob hoben, heißen heißt hieß heißen,
    helfen hilft half holfen, kennen kennt kannte kannt, klingen klingt klang klungen,
    kommen kommt kam kommen, laden lädt lud laden, lassen lässt ließ lassen,
    laufen läuft lief laufen, leihen leiht lieh liehen, lesen liest las lesen,
    liegen liegt lag legen, lieren liert lor loren, meiden meidet mied mieden,
    messen misst maß messen, nehmen nimmt nahm nommen, nennen nennt nannte nannt,
    raten rät riet raten, reiben reibt rieb rieben, reißen reißt riss rissen,
    rufen ruft rief rufen, scheiden scheidet schied schieden, scheinen scheint schien schienen,
    schieben schiebt schob schoben, schießen schießt schoss schossen,
    schlafen schläft schlief schlafen, schlagen schlägt schlug schlagen,
    schleifen schleift schliff schliffen, schließen schließt schloss schlossen,
    schmelzen schmilzt schmolz schmolzen, schneiden schneidet schnitt schnitten,
    schreiben schreibt schrieb schrieben, schreiten schreitet schritt schritten,
    schwinden schwindet schwand schwunden, sehen sieht sah sehen, sinken sinkt sank sunken,
    sitzen sitzt saß sessen, sprechen spricht sprach sprochen, springen springt sprang sprungen,
    stechen sticht stach stochen, stehen steht stand standen, steigen steigt stieg stiegen,
    stoßen stößt stieß stoßen, streichen streicht strich strichen, tragen trägt trug tragen,
    treffen trifft traf troffen, treiben treibt trieb trieben, treten tritt trat treten,
    trinken trinkt trank trunken, wachsen wächst wuchs wachsen, waschen wäscht wusch waschen,
    weichen weicht wich wichen, weisen weist wies wiesen, werben wirbt warb worben,
    werfen wirft warf worfen, wiegen wiegt wog wogen, winnen winnt wann wonnen,
    ziehen zieht zog zogen, zwingen zwingt zwang zwungen
"""
_PARTS = {root: parts for root, *parts in map(str.split, _STRONG.split(","))}
_PREFIX = re.compile(r"(?:be|emp|ent|er|ge|miss|ver|zer|über|unter|hinter|wider|um|durch|wieder)?")
_UNSTRESSED = re.compile(rf"{_PREFIX.pattern[:-1]}(?![iu])[^aeiouäöü]*[aeiouäöü]+[^aeiouäöü]+e")
_PARTICLE = re.compile(
    r"(?!um(?:geh|geb|fass|schließ)|durch(?:such|lauf)|wiederhol|a[bn]\w+ieren)"
    r"(wieder(?=her|auf))?"
    r"((?:her|hin|vor|dar)(?:unter|über|auf|aus|ein|vor|ab|an|zu)|zusammen|zurück|zurecht|bereit"
    r"(?=st|h)|wieder|weiter|nieder|sicher(?=st)|durch|statt|fehl|fest|fort|frei|heim|hoch|nach"
    r"|teil|auf|aus|bei|dar|ein|her|hin|los|mit|vor|weg|ab|an|um|zu)"
    r"(?=\w{5})((?:sch\w?|s[pt]r?|[bfgkp][lr]|pf[lr]?|[dt]r|kn|zw|qu|[^\Wc])?[aeiouäöü]\w*)"
)
_ARTICLE = r"(?:d(?:ie|en|as)|eine?n?|alle|diese[ns]?|Ihre?n?)\b"
# Before a noun phrase, a particle is a preposition.
_AFTER_PARTICLE = r"\b(?!-| (?:d(?:e[mnrs]|ie|as)\b|ein|dies|all|jed|(?-i:[A-ZÄÖÜ])|[\d%„\"»]))"


@dataclass(frozen=True, slots=True)
class GermanVerb:
    base: str  # brechen
    particle: str = ""  # ab
    complement: str = ""  # the words before the infinitive, as in "rückgängig machen"
    is_reflexive: bool = False

    @classmethod
    def of(cls, target: str) -> "GermanVerb | None":
        found = re.fullmatch(r"(sich )?((?:\w+ )*)([a-zäöüß]{2,}e[lr]?n)", target)
        if not found:
            return None
        words, particle, base = found[2].split(), "", found[3]
        if split := _PARTICLE.fullmatch(base):
            particle, base = (split[1] or "") + split[2], split[3]
        return cls(base, particle, " ".join(words), bool(found[1]))

    @classmethod
    def is_instruction(cls, output: str) -> bool:
        return bool(re.search(r"^\w+n Sie\b| [a-zäöü][a-zäöüß]{2,40}e[lr]?n\W{0,9}$", output))

    def is_in(self, output: str) -> bool:
        particle = self.particle
        if not all(word in output.lower() for word in self.complement.lower().split()):
            return False
        singular, past, participle = self._principal_parts
        stems = [self._stem, re.sub("el$", "l", self._stem), singular.removesuffix("t"), past]
        finite = rf"(?:{'|'.join(stems)})(?:e?(?:st|t|n)?)\b"
        joined = rf"\b{particle}(?:(?:zu)?{finite}|{participle}|{self.base}d|{self._stem}ung)"
        apart = rf"\b{finite}[^.!?;]{{0,300}}? {self._apart}{_AFTER_PARTICLE}"
        return bool(re.search(f"{joined}|{apart}" if particle else joined, output, re.I))

    def is_misused(self, output: str, use: Use) -> bool:
        infinitive = self.particle + self.base
        capital, singular = infinitive.capitalize(), self.particle + self._principal_parts[0]
        patterns = [rf"^\W*(?:{capital}|{infinitive}) {_ARTICLE}"]
        if self.particle:  # Joined to its particle, a verb ends its clause.
            patterns.append(rf"\b(?:{capital}|{infinitive}|{singular}) (?:Sie\b|{_ARTICLE})")
        if use is Use.SINGULAR:
            patterns.append(rf"\b{infinitive} {_ARTICLE}")
        if use is Use.TO_INFINITIVE:
            patterns.append(rf"\b[Uu]m (?:(?!zu )[^,.]){{1,200}}\b{infinitive}[,.]")
        return bool(re.search("|".join(patterns), output))

    def wordings(self, use: Use, clause: Clause) -> list[Wording]:
        singular, _, participle = self._principal_parts
        own = " sich" * self.is_reflexive
        apart = f"{self.complement} {self._apart}".strip()

        def joined(form: str) -> str:
            return f"{own} {self.complement} {self.particle}{form}".replace("  ", " ").strip()

        match use:
            case Use.IMPERATIVE:
                return [Wording(f"{self.base} Sie{own}", apart)]
            case Use.PROHIBITION:
                return [Wording(f"{self.base} Sie{own}", f"not {apart}".strip())]
            case Use.LABEL:
                return [Wording("", joined(self.base))]
            case Use.SINGULAR | Use.PLURAL:
                form = singular if use is Use.SINGULAR else self.base
                if clause.is_subordinate:
                    return [Wording(joined(form)), Wording("", joined(form))]
                return [Wording(form + own, apart)]
            case Use.TO_INFINITIVE:
                form = joined(("zu" if self.particle else "zu ") + self.base)
                return [Wording(joined(self.base)), Wording(form)]
            case Use.PARTICIPLE:
                return [Wording(joined(participle))]
        return [Wording(joined(self.base))]

    @property
    def _apart(self) -> str:
        return re.sub("^wieder(?=.)", "wieder ", self.particle)

    @property
    def _stem(self) -> str:
        return re.sub("e?n$", "", self.base)

    @property
    def _principal_parts(self) -> tuple[str, str, str]:
        """The third person of the present and of the past, and the participle."""
        for cut in range(len(self.base)):
            prefix, root = self.base[:cut], self.base[cut:]
            if root in _PARTS and _PREFIX.fullmatch(prefix):
                singular, past, participle = _PARTS[root]
                augment = prefix or ("" if root.startswith("emp") else "ge")
                return prefix + singular, prefix + past, augment + participle
        needs_e = re.search(r"(?:[dt]|(?:[^aeiouäöülrhmn]|ch)[mn])$", self._stem)
        singular = self._stem + ("et" if needs_e else "t")
        has_augment = not (_UNSTRESSED.match(self.base) or self.base.endswith("ieren"))
        return singular, singular + "e", "ge" * has_augment + singular
