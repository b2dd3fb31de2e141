"""Training a corrector on the user's pairs, and on synthetic errors in correct sentences."""

import random
from dataclasses import asdict, dataclass
from pathlib import Path

from omoide.core.entries import Sides
from omoide.core.errors import InputError
from omoide.memory.holdout import dedup_key
from omoide.methods.correction.eb_gec.method import NAME, prompt_for
from omoide.methods.options import between
from omoide.methods.trained import Trained
from omoide.methods.training.data import TrainingData
from omoide.methods.training.examples import TokenisedEntry, training_examples
from omoide.methods.training.fine_tune import Batch, NextToken
from omoide.models.defaults import DEFAULT_WRITER, corrected_language
from omoide.models.loading import load_writer
from omoide.models.model import Model
from omoide.search.datastore.keys import tokenise_pair
from omoide.text.checks.masking import mask
from omoide.text.languages import base
from omoide.text.mistakes import with_mistakes
from omoide.text.segmentation.sentences import sentences_in
from omoide.training.objective import digest

LONGEST_CLEAN = 40  # words of a sentence that gets errors


@dataclass(frozen=True)
class EbGecTraining:
    synthetic: float = 0.5  # the share of the batches that have synthetic errors
    prompt: str | None = None

    def __post_init__(self) -> None:
        between(0, 1, synthetic=self.synthetic)

    def load(self, name: str | None, languages: Sides, device: str | None) -> Model:
        language = corrected_language(languages)
        if self.synthetic and base(language) != "en":
            raise InputError("Synthetic errors are English ones; pass ‹set=synthetic=0›.")
        name = name or DEFAULT_WRITER
        return load_writer(name, "torch", device, prompt_for(name, self.prompt), language)

    def objective(self, data: TrainingData) -> "EbGecObjective":
        return EbGecObjective(self, data)


class EbGecObjective(NextToken):
    """Fine-tunes on pairs, and on synthetic errors in their targets and in any passages."""

    def __init__(self, options: EbGecTraining, data: TrainingData) -> None:
        super().__init__(data)
        self._options = options
        texts = [text.entry.target for texts in self.domains for text in texts if text.entry]
        texts += [entry.text for memory in data.passages for entry in memory]
        held = {dedup_key(each.text.entry.target) for each in self.dev if each.text.entry}
        found = dict.fromkeys(each for text in texts for each in sentences_in(text, "en"))
        short = (each for each in found if len(each.split()) <= LONGEST_CLEAN)
        self._clean = sorted((each for each in short if dedup_key(each) not in held), key=len)
        self.identity |= {"method": NAME, **asdict(options), "clean": digest(self._clean)}

    def batch(self, seed: int, step: int) -> Batch:
        rng, real = random.Random(f"synthetic {seed} {step}"), super().batch(seed, step)
        if not self._clean or rng.random() >= self._options.synthetic:
            return real
        # Sentences of about one length, to spare padding.
        middle, reach = rng.randrange(len(self._clean)), 8 * self.batch_size
        near = self._clean[max(0, middle - reach) : middle + reach]
        texts = [self._synthetic(each, rng) for each in rng.choices(near, k=self.batch_size)]
        return training_examples(self.model, texts) or real

    def save(self, folder: Path, done: float) -> None:
        super().save(folder, done)
        Trained(NAME, {"prompt": prompt_for(self.model.name, self._options.prompt)}).save(folder)

    def _synthetic(self, sentence: str, rng: random.Random) -> TokenisedEntry:
        correct = mask(sentence, self.model.tokenizer.writes).text
        source, target = tokenise_pair(self.model, with_mistakes(correct, rng), correct)
        return TokenisedEntry(self.model.known(source), self.model.known(target))
