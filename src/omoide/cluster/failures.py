"""Fetching Ray's results, with a worker's failure raised as one of omoide's errors."""

from typing import Any

import ray

from omoide.core.errors import ClusterError, OmoideError


def fetched(references: Any) -> Any:
    try:
        return ray.get(references)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, OmoideError):
            raise error.cause from None
        cause = str(error.cause).strip().rpartition("\n")[2].rstrip(".")
        raise ClusterError(
            f"A worker failed ({type(error.cause).__name__}: {cause}); check that every node has "
            "this omoide and room on its disk, and run the command again to resume."
        ) from error
    except ray.exceptions.RayError as error:
        raise ClusterError(
            f"The cluster keeps losing its work ({type(error).__name__}); check the nodes' memory "
            "with `ray status`, and run the command again to resume."
        ) from error
