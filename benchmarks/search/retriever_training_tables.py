"""The rows of each table of `retriever_training.py`."""

from dataclasses import dataclass

from benchmarks.data.squad import WEAK_ENCODER
from omoide.models.defaults import DEFAULT_ENCODER, DEFAULT_MASKED_LM


@dataclass(frozen=True)
class Run:
    data: str
    method: str | None = None  # with its options; None trains nothing
    start: "str | Run" = DEFAULT_ENCODER
    learning_rate: float | None = None
    batch_size: int | None = None
    search: str = "dense"
    ask: str | None = None  # the method that answers afterwards, with its options
    time_share: float = 1

    @property
    def title(self) -> str:
        if not self.method:
            return self.ask or self.search
        return self.method + (f", rate {self.learning_rate:g}" if self.learning_rate else "")


def against(start: Run, *runs: Run) -> list[tuple[Run, Run | None]]:
    """Pair each run with the baseline that its gain is measured from."""
    return [(start, None), *((each, start) for each in runs)]


def alone(*runs: Run) -> list[tuple[Run, Run | None]]:
    return [(each, None) for each in runs]


def from_answers(data: str, start: str, realm: Run) -> list[Run]:
    return [
        Run(data, "dpr", start),
        Run(data, "orqa", start, ask="orqa"),
        Run(data, "realm-qa", realm, ask="realm-qa"),
        Run(data, "emdr2", start, ask="fid passages=4"),
        *(
            Run(data, f"atlas target={t}", start)
            for t in ("perplexity", "leave-one-out", "attention")
        ),
    ]


def on_facts(options: str = "", start: str | Run = DEFAULT_ENCODER) -> Run:
    settings = dict(each.split("=") for each in f"{ON_FACTS} {options}".split())
    line = " ".join(["realm", *map("=".join, settings.items())])
    return Run("facts", line, start, learning_rate=7e-5)


WARM_START = 0.05  # On the facts, ICT's loss is near 0 after ten steps.
ON_FACTS = f"masks=capitals warm_start={WARM_START}"
PAPERS_ICT = "ict sentences=1 neighbours=0 adapt=false"
WARMED = Run("asked-facts", PAPERS_ICT, learning_rate=7e-5, time_share=WARM_START)
BERT = DEFAULT_MASKED_LM
REALM = Run("squad", "realm masks=capitals")
DPR = Run("squad", "dpr", BERT)
STILL = {"learning_rate": 1e-12, "time_share": 0.001}  # A method's start, with nothing learned.
WEAK_REALM = Run("squad", "realm masks=capitals", WEAK_ENCODER)
WEAK_ICT = Run("squad", PAPERS_ICT, WEAK_ENCODER)
AFTER_ICT = Run("squad", "orqa asked_only=false", WEAK_ICT, ask="orqa")
ORQA_START = Run("squad", "orqa", WEAK_ENCODER, ask="orqa", **STILL)

TABLES = {
    "scifact": alone(Run("scifact", search="bm25"))
    + against(
        Run("scifact"),
        *(Run("scifact", method) for method in ("hybrid-kd", "ict", PAPERS_ICT)),
    ),
    "distilbert": alone(Run("squad", search="bm25"))
    + against(Run("squad", start=BERT), DPR, Run("squad", "ict whiten=false", BERT))
    + against(Run("squad-300", start=BERT), Run("squad-300", "ict whiten=false", BERT)),
    "ict": against(
        Run("squad-700", start=BERT),
        Run("squad-700", "ict whiten=false", BERT),
        Run("squad-700", "ict", BERT, **STILL),
        Run("squad-700", "ict", BERT),
    ),
    "orqa": against(ORQA_START, Run("squad", "orqa", WEAK_ENCODER, ask="orqa")),
    "realm-qa": against(
        ORQA_START,
        Run("squad", "orqa asked_only=false", WEAK_ENCODER, ask="orqa"),
        Run("squad", "orqa asked_only=false frozen=false read=8", WEAK_ENCODER, ask="orqa"),
    )
    + against(Run("squad", start=WEAK_ENCODER), WEAK_ICT, WEAK_REALM)
    + against(AFTER_ICT, Run("squad", "realm-qa asked_only=false", WEAK_REALM, ask="realm-qa")),
    "unseen": against(
        Run("unseen", "orqa", WEAK_ENCODER, ask="orqa", **STILL),
        Run("unseen", "orqa", WEAK_ENCODER, ask="orqa"),
        Run("unseen", "dpr", WEAK_ENCODER),
        Run("unseen", "atlas candidates=8", WEAK_ENCODER, batch_size=16),
    ),
    "enriched": against(DPR, Run("squad", start=DPR, search="enriched")),
    "squad": alone(Run("squad", search="bm25"))
    + against(
        Run("squad"),
        Run("squad", "ict"),
        Run("squad", "hybrid-kd"),
        REALM,
        *from_answers("squad", DEFAULT_ENCODER, REALM),
    ),
    "realm": against(
        on_facts(),
        on_facts("frozen=true", WARMED),
        *map(on_facts, ("candidates=1", "masks=random", "refresh=0")),
        *map(on_facts, ("null=false", "ban=false", "warm_start=0")),
    ),
    "facts": against(Run("asked-facts"), *from_answers("asked-facts", DEFAULT_ENCODER, on_facts())),
    "readers": alone(Run("answers", ask="closed-book"), Run("answers", ask="drqa")),
}
