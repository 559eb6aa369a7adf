"""Named alternatives that both the library and the command's flags use. Light to import, for `--help`."""

from typing import Literal

Shift = Literal["none", "ood_b"]
Aggregator = Literal["sum", "concat", "film"]
Pooling = Literal["mean", "sum", "attention"]
TextEncoder = Literal["quantities", "frozen", "tuned"]

DEFAULT_TOWER = "sentence-transformers/all-MiniLM-L6-v2"
PAPER_TOWER = "FacebookAI/roberta-base"
IMAGE_TOWER = "google/siglip-base-patch16-224"
RESNET_TOWER = "timm/resnet18.a1_in1k"

PICTURE_FORMATS = (".png", ".svg", ".pdf", ".jpg")
SPREADSHEET_FORMATS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_FORMATS = (".parquet", ".pq")
