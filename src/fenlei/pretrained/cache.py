"""Where things are kept that can be had again, at a cost."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("FENLEI_CACHE") or user_cache_path("fenlei", appauthor=False))
