"""`vagus backup` and `vagus restore`."""

from pathlib import Path

import click

from vagus.errors import ConflictError, NotFoundError
from vagus.launch import backup as archive
from vagus.settings import Settings, load_settings
from vagus.terminal import note, show


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Write over FILE if it exists.")
def backup(file: Path, replace: bool) -> None:
    """Write the whole home, running tasks included, to one file.

    FILE is a .tar.gz that holds your token and keys, so keep it private. A running brain stops
    while its databases are copied, and then goes on.
    """
    if file.exists() and not replace:
        raise ConflictError(f"{file} exists. Choose another name, or add --replace.")
    if not file.parent.is_dir():
        raise NotFoundError(f"There is no folder {file.parent}. Make it first.")
    settings = load_settings()
    archive.back_up(settings, file)
    size = file.stat().st_size / 1e6
    show(f"Wrote {file} ({size:.1f} MB). It holds your token and keys, so keep it private.")
    _mention_servers(settings)


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--replace", is_flag=True, help="Set the home's present contents aside first.")
def restore(file: Path, replace: bool) -> None:
    """Unpack a backup into the home.

    Its open tasks go on at the next start, from where they stood when it was made. FILE may
    also be a before-upgrade-... folder of the home, which holds only the databases.
    """
    settings = load_settings()
    if aside := archive.restore(settings, file, replace=replace):
        show(f"What it replaced is now in {aside}.")
    show(f"Restored {settings.home}. Its open tasks go on at `vagus up`.")
    _mention_servers(load_settings())


def _mention_servers(settings: Settings) -> None:
    if settings.database_url:
        note("The database at VAGUS_DATABASE_URL is not in the file: use pg_dump and pg_restore.")
    if settings.temporal_address:
        note(
            "Tasks' histories at VAGUS_TEMPORAL_ADDRESS are not in the file: copy that server's "
            "database at the same moment as Vagus's, with the gateways and workers stopped."
        )
