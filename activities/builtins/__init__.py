"""Tools that the brain serves itself. They are declared as a body's are."""

from activities.builtins import memory, workbench

BUILT_IN = {tool.spec.name: tool for module in (workbench, memory) for tool in module.TOOLS}
