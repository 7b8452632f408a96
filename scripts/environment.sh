# shellcheck shell=sh
# Sourced by the scripts beside it, which set $root. It makes .venv match a requirements file.

python="${root:?}/.venv/bin/python"

describe_pins() {
    printf '%s\n' "$root"
    cat "$root/pyproject.toml" "$root/$1"
}

# Usage: prepare requirements.txt
prepare() {
    if [ -x "$python" ] && describe_pins "$1" | cmp -s - "$root/.venv/installed-$1"; then
        return
    fi
    for candidate in python3.11 python3.12 python3.13 python3 python python3.14; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$candidate" -P "$root/scripts/install.py" "$root" "$1" >&2 </dev/null || exit
            return
        fi
    done
    echo "Vagus needs Python 3.11 or later, and none is on PATH. Install it and try again." >&2
    exit 1
}
