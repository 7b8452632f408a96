"""Which tools a small model is spared. It does worse, and is slower, for each that it reads."""

from collections.abc import Collection

from vagus.core.tool_search import names, words_of
from vagus.core.tools import ToolSpec

_LATER = "remind schedule every daily weekly tomorrow tonight 提醒 定时 每天 每周 明天"
_EVENTS = "whenever until wait event webhook 每当 每次 等到 时候"
_WEB = "http https www url link web website online internet google news 网页 网站 链接 上网"
_FORGET = "forget erase 忘记 忘掉"
_CORRECT = "misremember mistaken 记错 更正"

# By a tool's name or else its group: the words that call for it, besides its own name.
_CUES = {
    "schedule": _LATER,
    "list_schedules": _LATER,
    "on_event": f"when {_EVENTS}",
    "wait_for_event": f"when {_EVENTS}",
    "web": _WEB,
    "shell": "command run execute terminal install script git process disk 命令 运行 安装",
    "screen": "screen screenshot window click open type press app clipboard notify 屏幕 窗口 打开",
    "wait": "sleep pause second minute 等待",
    "undo": "revert redo 撤销 撤回 还原",
    "forget": _FORGET,
    "correct_memory": _CORRECT,
    "recall": f"{_FORGET} {_CORRECT}",
    "save_list": "inventory 清单",
    "rename_files": "rename renumber 重命名 改名",
    "past_work": "did yesterday earlier ago previous 做了 改了 昨天 刚才",
    "save_skill": "skill 技能",
    "run_routine": "routine 例程",
    "list_routines": "routine 例程",
    "save_artifact": "art",
    "upload_file": "upload send show give attach phone 发给 上传",
}
_CUE_WORDS = {name: words_of(cues) for name, cues in _CUES.items()}
_ALWAYS = ("start_task", "find_tools")
# It fills in whatever it is offered, so these have only the parameters that it needs.
_PARAMETERS = {"read_files": ("paths", "start_line", "column"), "search_files": ("text", "path")}


def wants_body_tool(spec: ToolSpec, words: str) -> bool:
    cues = _cues(spec)
    return cues is None or names(words, spec.name) or bool(cues & words_of(words))


def simplified(spec: ToolSpec) -> ToolSpec:
    """Only the first paragraph of such a tool's description holds for it."""
    fields = spec.parameters.get("properties")
    kept = _PARAMETERS.get(spec.name) if spec.group == "files" else None
    if not kept or not isinstance(fields, dict) or not fields.keys() >= set(kept):
        return spec
    return spec.but(
        description=spec.description.partition("\n\n")[0],
        parameters=spec.parameters | {"properties": {name: fields[name] for name in kept}},
    )


def wants_built_in(spec: ToolSpec, words: str, needed: Collection[str]) -> bool:
    """`needed` are those that the state of the work calls for."""
    is_cued = names(words, spec.name) or bool((_cues(spec) or set()) & words_of(words))
    return is_cued or spec.name in (*_ALWAYS, *needed)


def _cues(spec: ToolSpec) -> set[str] | None:
    return _CUE_WORDS.get(spec.name) or _CUE_WORDS.get(spec.group or "")
