"""Tools that the brain serves itself. They are declared as a body's are."""

from activities.builtins import artifacts, memory, skills, tasks, web, workbench

BUILT_IN = {
    tool.spec.name: tool
    for module in (workbench, tasks, artifacts, skills, web, memory)
    for tool in module.TOOLS
}
