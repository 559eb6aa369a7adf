"""Option values shared by the library and the command line. It imports nothing heavy, so `--help` is quick."""

from typing import Literal

Shift = Literal["none", "ood_b"]
Aggregator = Literal["sum", "concat", "film"]
Pooling = Literal["mean", "sum", "attention"]

DEFAULT_TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_IMAGE_ENCODER = "google/siglip-base-patch16-224"

PICTURE_FORMATS = (".png", ".svg", ".pdf", ".jpg")
TEXT_FORMATS = (".csv", ".tsv", ".txt", ".tab", ".dat", ".asc")
SPREADSHEET_FORMATS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_FORMATS = (".parquet", ".pq")
DRAWS = 2048  # Curves that stand for a prediction under statements.
