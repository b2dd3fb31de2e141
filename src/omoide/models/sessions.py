"""Opening a graph in ONNX Runtime."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path, threads: int) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It reports to its makers unless told.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # Failures reach us as exceptions.
    # Shapes change at every step, so there is no pattern worth remembering.
    options.enable_mem_pattern = False
    # Workers that spin between runs would starve the search, and the other session.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
