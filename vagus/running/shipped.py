"""What lies beside the `vagus` package, in a checkout and in the wheel alike."""

from pathlib import Path

_ROOT = Path(__file__).parents[2]

EXAMPLES = _ROOT / "examples"
TEMPORAL_CONFIG = _ROOT / "temporal-config"
SOURCE = _ROOT / "web"
BUILT = _ROOT / "api" / "static"
CHECKOUTS_UV = _ROOT / ".tools" / "uv" / "bin" / "uv"
