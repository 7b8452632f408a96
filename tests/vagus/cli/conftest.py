import pytest

from tests.vagus.cli.running import Shell


@pytest.fixture
def shell(vagus, tmp_path):
    """Runs commands against the running brain, in an empty folder."""
    (folder := tmp_path / "notes").mkdir()
    settings = vagus.settings
    shell = Shell(folder, VAGUS_URL=settings.local_url, VAGUS_HOME=settings.home)
    yield shell
    shell.close()
