"""Tools that the brain serves itself: each function under `@built_in`, in any module here."""

import importlib
import pkgutil

from activities.tools.builtins.offer import BUILT_IN, STEERING, all_specs

__all__ = ["BUILT_IN", "STEERING", "all_specs"]

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")
