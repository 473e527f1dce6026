"""What the I/O tab shows, as plain data. The TensorBoard plugin imports nothing else of ours.

It changes together with that plugin, so it is not among the names that programs may rely on.
"""

from tf_ingest import _pyarrow  # noqa: F401

# isort: split
from tf_darshan._darshan_log import darshan_log
from tf_darshan._model.stored import ProfileError, StoredProfile
from tf_darshan.views._catalog import Catalog
from tf_darshan.views._diagnoses import diagnosis_view
from tf_darshan.views._file_views import COLUMNS, accesses_views, csv_of, file_table, page_view
from tf_darshan.views._job_views import job_needs_preview, job_view
from tf_darshan.views._selection import Selection, free_scratch_memory
from tf_darshan.views._views import (
    TIMELINE_BINS,
    needs_preview,
    ops_view,
    posix_view,
    summary_view,
    timeline_view,
)

__all__ = [
    "COLUMNS",
    "TIMELINE_BINS",
    "Catalog",
    "ProfileError",
    "Selection",
    "StoredProfile",
    "accesses_views",
    "csv_of",
    "darshan_log",
    "diagnosis_view",
    "file_table",
    "free_scratch_memory",
    "job_needs_preview",
    "job_view",
    "needs_preview",
    "ops_view",
    "page_view",
    "posix_view",
    "summary_view",
    "timeline_view",
]
