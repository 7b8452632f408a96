"""Tools that the brain serves itself. They are declared as a body's are."""

from activities.builtins import artifacts, errands, memory, skills, tasks, web, workbench

BUILT_IN = {
    tool.spec.name: tool
    for module in (workbench, tasks, artifacts, skills, web, memory, errands)
    for tool in module.TOOLS
}
