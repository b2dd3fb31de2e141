"""Approving the machine translations of a whole project."""

from collections import defaultdict
from dataclasses import dataclass, field

from omoide.core.entries import Pair
from omoide.core.errors import OmoideError
from omoide.formats.lock.content import keeping_locks
from omoide.formats.project.config import Project
from omoide.tasks.fill.approve import approve
from omoide.tasks.project.files import ProjectFile, as_error, project_files
from omoide.tasks.project.memories import pooled, store
from omoide.tasks.project.status import status_of


@dataclass
class Approval:
    errors: list[OmoideError]
    approved: dict[ProjectFile, int] = field(default_factory=dict)  # texts
    left: dict[ProjectFile, int] = field(default_factory=dict)  # drafts under a file's own marks


def approve_project(project: Project) -> Approval:
    """Approve every file whose review states are in the lock, and store the translations."""
    files, errors = project_files(project)
    approval = Approval(errors)
    pairs: dict[str, dict[str, list[Pair]]] = defaultdict(dict)
    with keeping_locks():
        for file in (each for each in files if each.path.exists()):
            try:
                opened = file.open(project)
                if opened.catalog.is_bilingual:
                    if drafts := status_of(file, opened).counts["review"]:
                        approval.left[file] = drafts
                elif opened.target.recorded and (count := approve(file.path)):
                    approval.approved[file] = count
                    opened = file.open(project)
                pairs[file.language][file.name] = opened.provenance.pairs()
            except (OmoideError, OSError) as error:
                errors.append(as_error(error))
    for language, by_file in pairs.items():
        store(project, language, pooled(by_file))
    return approval
