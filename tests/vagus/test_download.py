import hashlib

import pytest

from tests.workers.hub import Hub
from vagus.download import DownloadInterruptedError, Remote, download
from vagus.errors import VagusError

DATA = bytes(range(256)) * 2_000


@pytest.fixture
def hub():
    with Hub({"weights": DATA}) as hub:
        yield hub


@pytest.fixture
def remote(hub):
    return Remote(f"{hub.url}/weights", len(DATA), hashlib.sha256(DATA).hexdigest())


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(hub, remote, tmp_path, ranges):
    hub.ranges, hub.break_after, heard = ranges, 200_000, []
    with pytest.raises(DownloadInterruptedError):
        download(remote, tmp_path / "file", heard.append)
    hub.break_after = None

    download(remote, tmp_path / "file", heard.append)

    assert (tmp_path / "file").read_bytes() == DATA
    assert hub.asked == [("weights", 0), ("weights", 200_000)]
    assert heard == sorted(heard) and heard[-1] == len(DATA)


def test_a_whole_file_is_not_fetched_again(hub, remote, tmp_path):
    (tmp_path / "file").write_bytes(DATA)

    download(remote, tmp_path / "file", lambda _: None)

    assert hub.asked == []


@pytest.mark.parametrize("start", [b"damaged", DATA + b"too long"], ids=["damaged", "too long"])
def test_a_wrong_file_is_refused_and_the_next_try_starts_afresh(remote, tmp_path, start):
    (tmp_path / "file").write_bytes(start)

    with pytest.raises(VagusError, match="wrong checksum"):
        download(remote, tmp_path / "file", lambda _: None)
    download(remote, tmp_path / "file", lambda _: None)

    assert (tmp_path / "file").read_bytes() == DATA


@pytest.mark.parametrize(
    ("status", "passes"), [(403, False), (404, False), (429, True), (502, True)]
)
def test_a_refusal_lasts_and_an_outage_may_pass(hub, remote, tmp_path, status, passes):
    hub.status = status

    with pytest.raises(VagusError, match=f"127.0.0.1 answered {status}") as raised:
        download(remote, tmp_path / "file", lambda _: None)

    assert isinstance(raised.value, DownloadInterruptedError) == passes


def test_an_address_without_a_scheme_is_a_lasting_failure(tmp_path):
    with pytest.raises(VagusError, match="cannot be fetched"):
        download(Remote("127.0.0.1/weights", 1, ""), tmp_path / "file", lambda _: None)


@pytest.mark.parametrize(
    ("variable", "value"), [("SSL_CERT_FILE", "missing.pem"), ("HTTPS_PROXY", "ftp://127.0.0.1")]
)
def test_a_wrong_network_setting_is_named(remote, tmp_path, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)

    with pytest.raises(VagusError, match="proxy variable or SSL_CERT_FILE"):
        download(remote, tmp_path / "file", lambda _: None)
