"""The native library."""

from pathlib import Path

from tf_ingest._loading import load_library

LIBRARY_PATH = Path(__file__).with_name("libtf_s3e.so")
library = load_library(LIBRARY_PATH)
