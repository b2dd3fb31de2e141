"""A filled file as a reply. It is always saved, and never shown as a page of this server."""

from starlette.responses import FileResponse

from omoide.server.services.errors import NotFoundError
from omoide.server.services.jobs.queue import Job


def download(job: Job) -> FileResponse:
    if job.state != "done" or job.output is None:
        raise NotFoundError("The job has no file to give; wait until a fill is done.")
    return FileResponse(job.output, filename=job.output.name, media_type="application/octet-stream")
