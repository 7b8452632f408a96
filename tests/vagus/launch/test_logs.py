import io

from vagus.launch.logs import LINES_SHOWN_A_MINUTE, LOG_BYTES, OLD_LOGS, Output


def test_a_part_that_floods_fills_neither_the_screen_nor_the_disk(tmp_path):
    output, shown = Output(tmp_path, "brain"), []
    output.show = shown.append

    output.read(io.BytesIO((b"x" * 9_999 + b"\n") * 1_000 + b"the end: 100%s \xff\n"))

    assert len(shown) <= 2 * (LINES_SHOWN_A_MINUTE + 1)
    assert max(map(len, shown)) < 700
    logs = list((tmp_path / "logs").iterdir())
    assert sum(log.stat().st_size for log in logs) <= LOG_BYTES * (OLD_LOGS + 1)
    assert "the end: 100%s" in output.log.path.read_text()


def test_a_traceback_is_logged_and_only_its_last_line_shown(tmp_path):
    output, shown = Output(tmp_path, "brain"), []
    output.show = shown.append

    output.read(io.BytesIO(b'Traceback (most recent):\n  File "x"\n\x1b[31mOSError: full\n'))

    assert shown == ["brain: OSError: full"]
    assert 'File "x"' in output.log.path.read_text()
