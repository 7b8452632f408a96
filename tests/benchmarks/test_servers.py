from tests.harness.servers import shared_cache


def test_the_shared_cache_stays_put_when_a_test_changes_the_environment(tmp_path, monkeypatch):
    before = shared_cache()
    monkeypatch.delenv("VAGUS_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert shared_cache() == before
