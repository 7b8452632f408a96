"""A phone made of shell scripts: Termux:API's commands, adb, and Android's own programs.

What they print follows the source of termux-api and of Android's `input`. Lines for the phone's
shell are run by a real `sh`.
"""

import io
import os
import shlex
from pathlib import Path

from PIL import Image

SERIAL = "R58M12ABCDE"

TERMUX = {
    "termux-camera-photo": 'cat "$state/photo.jpg" > "$3"',
    "termux-location": """echo '{"latitude": 48.85, "longitude": 2.35, "altitude": 80.0,
        "accuracy": 12.5, "bearing": 0.0, "speed": 0.0, "elapsedMs": 20, "provider": "gps"}'""",
    "termux-battery-status": """echo '{"health": "GOOD", "percentage": 81, "plugged": "UNPLUGGED",
        "status": "DISCHARGING", "temperature": 29.5, "current": -310000}'""",
    "termux-notification": 'cat > "$state/notice"',
    "termux-notification-remove": "",
    "termux-clipboard-get": 'cat "$state/clipboard"',
    "termux-clipboard-set": 'cat > "$state/clipboard"',
    "termux-media-scan": "echo 'Finished scanning 1 file(s)'",
}
ANDROID = {
    "input": "",
    "screencap": 'cat "$state/screen.png"',
    "uiautomator": 'cat "$state/screen.xml" > "$2"; echo "UI hierchary dumped to: $2"',
    "pm": '[ "$3" = -3 ] || echo package:com.android.settings; echo package:com.termux',
    "dumpsys": """case "$1" in
        -l) printf 'Currently running services:\\n  battery\\n' ;;
        battery) printf 'Current Battery Service state:\\n  level: 81\\n  scale: 100\\n' ;;
        *) echo "Can't find service: $1" >&2 ;; esac""",
    "cmd": """if [ "$6" = com.termux ]; then printf 'priority=0 isDefault=true\\n'
        echo 'com.termux/.app.Main$Alias'; else echo 'No activity found'; fi""",
    "am": 'echo "Starting: Intent { cmp=$3 }"',
}
# As the real client does, it joins the words after `shell` with spaces and quotes nothing.
ADB = """
if [ "$1" = devices ]; then echo 'List of devices attached'; cat "$state/devices"; echo; exit; fi
grep -q "^$2.device" "$state/devices" || { echo "adb: device '$2' not found" >&2; exit 1; }
[ "$3" = exec-out ] && exec 2>&1
shift 3
exec "$state/shell" "$*"
"""


def picture(kind, size):
    Image.new("RGB", size, "teal").save(data := io.BytesIO(), kind)
    return data.getvalue()


class FakePhone:
    """`install` puts it in this process, and `variables` in another. adb starts with no phone."""

    def __init__(self, folder: Path, termux=True):
        self.state, self.home = folder / "state", folder / "home"
        self.programs, self.system = folder / "bin", folder / "system"
        self.storage = folder / "emulated" / "0"
        for made in (self.state, self.home / "storage", self.programs, self.system, self.storage):
            made.mkdir(parents=True)
        (self.home / "storage" / "shared").symlink_to(self.storage)
        self.photo, self.screen = picture("JPEG", (64, 48)), picture("PNG", (108, 240))
        self.put({"photo.jpg": self.photo, "screen.png": self.screen, "clipboard": b""})
        self.connect({})
        for name, script in ({"adb": ADB} | (TERMUX if termux else {}) | ANDROID).items():
            self.behave(name, script)
        state, system = shlex.quote(str(self.state)), shlex.quote(str(self.system))
        shell = f'cd {state}; TMPDIR={state} PATH={system}:/usr/bin:/bin exec sh -c "$1"'
        _write_script(self.state / "shell", shell)

    @property
    def variables(self):
        return {"PATH": f"{self.programs}{os.pathsep}{os.environ['PATH']}", "HOME": str(self.home)}

    def install(self, monkeypatch):
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)
        return self

    def behave(self, name, script):
        """Replace what a program does. Its calls are recorded all the same."""
        record = f"""printf '%s\\0' "$@" '<end>' >> "$state/{name}.calls\""""
        folder = self.system if name in ANDROID else self.programs
        _write_script(folder / name, f"state={shlex.quote(str(self.state))}\n{record}\n{script}")

    def calls(self, name):
        """The arguments of each run of a program."""
        log = self.state / f"{name}.calls"
        runs = log.read_text(encoding="utf-8").split("<end>\0")[:-1] if log.exists() else []
        return [run.split("\0")[:-1] for run in runs]

    def connect(self, states):
        self.put({"devices": "".join(f"{s}\t{state}\n" for s, state in states.items()).encode()})

    def put(self, files):
        for name, data in files.items():
            (self.state / "draft").write_bytes(data)
            (self.state / "draft").replace(self.state / name)


def _write_script(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    path.chmod(0o755)
