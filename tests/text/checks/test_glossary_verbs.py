import math

import pytest

from omoide import Translator
from omoide.text.checks.constraints import LexicalConstraints
from omoide.text.checks.faults import term_faults
from omoide.text.checks.glossary import Glossary
from omoide.text.checks.masking import Masked
from omoide.text.checks.retry_masking import MaskLevel, mask_at_level


def kinds(language, row, source, output):
    glossary = Glossary([tuple(row.split(","))], "en", language)
    return [fault.kind for fault in term_faults(glossary, source, output)]


def written(language, rows, source, level=MaskLevel.NAMES):
    pairs = [tuple(row.split(",")) for row in rows.split(";")]
    lost = [term for term, _ in pairs]
    return mask_at_level(source, lambda _: True, level, lost, Glossary(pairs, "en", language)).text


@pytest.mark.parametrize(
    ("language", "verb", "output"),
    [
        ("de", "abbrechen", "Brechen Sie die Anfrage ab."),
        ("de", "abbrechen", "Brich die Anfrage ab und warte."),
        ("de", "abbrechen", "Die Anfrage wird abgebrochen"),
        ("de", "abbrechen", "Anfrage abbrechen"),
        ("de", "abbrechen", "um sie abzubrechen"),
        ("de", "übernehmen", "Übernimm die Werte."),
        ("de", "wiederherstellen", "Stellen Sie sie wieder her."),
        ("de", "wechseln", "Wechsle den Filter."),
        ("de", "rückgängig machen", "Mach es rückgängig."),
        ("fr", "annuler", "Annulez la demande."),
        ("fr", "éteindre", "Éteignez la lampe."),
        ("fr", "nettoyer", "Nettoie la buse."),
        ("fr", "mettre à jour", "La liste est mise à jour."),
    ],
)
def test_a_verb_counts_in_any_form(language, verb, output):
    assert kinds(language, f"handle,{verb}", "Handle the thing.", output) == []


@pytest.mark.parametrize(
    ("language", "verb", "source", "output"),
    [
        ("de", "abbrechen", "Handle it.", "Brechen Sie die Anfrage."),
        ("de", "anzeigen", "Handle it.", "Zeigen Sie an der Tafel."),
        ("fr", "utiliser", "Handle it.", "Valeur de l'utilisateur"),
        ("de", "abbrechen", "Handle it.", "Abbrechen Sie die Anfrage."),
        ("de", "sichern", "It handles the file.", "Es sichern die Datei."),
        ("de", "abbrechen", "Go to handle it.", "Gehen Sie, um es abbrechen."),
        ("fr", "annuler", "It handles the file.", "Le serveur annuler le fichier."),
        ("fr", "ouvrir", "Handle paint dialog", "Dialogue de l'ouvrir"),
    ],
)
def test_another_word_or_a_pasted_infinitive_is_a_fault(language, verb, source, output):
    assert kinds(language, f"handle,{verb}", source, output) == ["term"]


@pytest.mark.parametrize(
    ("row", "source", "output", "is_required"),
    [
        ("update,Update", "Update the list.", "Aktualisieren Sie die Liste.", False),
        ("Update,Update", "Update the list.", "Aktualisieren Sie die Liste.", False),
        ("update,Update", "Update list", "Liste aktualisieren", False),
        ("update,Update", "Update list", "Liste der Neuerungen", True),
        ("download,herunterladen", "The download failed.", "Der Download scheiterte.", False),
        ("download,herunterladen", "Download failed", "Download gescheitert", False),
        ("download,herunterladen", "The last download was slow.", "Er war langsam.", False),
        ("download,herunterladen", "Set the download speed.", "Setze die Downloadrate.", False),
        ("download,herunterladen", "Download failed episodes", "Folgen holen", True),
        ("update,Update", "It was updated.", "Es wurde erneuert.", False),
        ("update,Update", "List the updates the user has.", "Neuerungen auflisten", True),
        ("update,aktualisieren", "An update is ready.", "Ein Update ist bereit.", False),
        ("update,aktualisieren", "It was updated.", "Es wurde erneuert.", True),
        ("Word,Word", "Send it to Word the next day.", "Senden Sie es an Wort.", True),
    ],
)
def test_a_term_is_required_only_as_its_own_part_of_speech(row, source, output, is_required):
    assert kinds("de", row, source, output) == ["term"] * is_required


@pytest.mark.parametrize(
    ("language", "rows", "source", "expected"),
    [
        ("de", "cancel,abbrechen", "Cancel the job if late.", "Brechen Sie the job ab if late."),
        ("de", "Cancel,Abbrechen", "Do not cancel it.", "Brechen Sie it not ab."),
        ("de", "cancel,abbrechen;job,Auftrag", "Cancel job", "Auftrag abbrechen"),
        ("de", "cancel,abbrechen", "It cancels the job.", "It bricht the job ab."),
        ("de", "cancel,abbrechen", "It was cancelled.", "It was abgebrochen."),
        ("de", "reply,antworten", "We have replied.", "We have geantwortet."),
        ("de", "edit,bearbeiten", "It was edited.", "It was bearbeitet."),
        ("de", "end,beenden", "It was ended.", "It was beendet."),
        ("de", "run,Lauf;run,ausführen", "Run the run.", "Führen Sie the Lauf aus."),
        ("de", "set,festlegen", "Empty set size", "Empty set size"),
        ("fr", "select,choisir", "Select a file.", "Choisissez a file."),
        ("fr", "file,fichier", "File the file.", "File the fichier."),
    ],
)
def test_a_verb_is_written_into_the_source_inflected(language, rows, source, expected):
    assert written(language, rows, source) == expected


@pytest.mark.parametrize("language", ["de", "ro"])
def test_a_verb_is_never_masked(language):
    masked = written(language, "cancel,abbrechen;job,Auftrag", "Cancel the job.", MaskLevel.ALL)
    assert masked.count("%") == 1
    assert "rechen" in masked


@pytest.mark.parametrize(
    ("language", "verb", "beginning"),
    [("de", "abbrechen", "Brechen Sie"), ("fr", "abandonner", "Abandonnez")],
)
def test_t5_inflects_a_glossarys_verb(tmp_path, language, verb, beginning):
    (tmp_path / "terms.csv").write_text(f"en,{language}\ncancel,{verb}\n")
    translator = Translator(languages=("en", language), glossary=tmp_path / "terms.csv")
    result = translator.translate("Cancel the request.")
    assert result.text.startswith(beginning)
    assert not result.warnings


def test_a_retry_cannot_paste_the_infinitive():
    terms = Glossary([("cancel", "abbrechen")], "en", "de").terms_in("Cancel the job.")
    cost = LexicalConstraints(Masked("Brechen Sie the job ab."), terms).cost
    assert cost("Abbrechen Sie", False) == math.inf
    assert cost("Brechen Sie den Auftrag ab.", True) == 0
