"""What `vagus body embedded` does with its options."""

from pathlib import Path

from bodies.embedded.board import Board, mock_pins
from bodies.embedded.pi import Pi
from bodies.embedded.pins_file import Wiring, read_wiring
from bodies.embedded.systemd import unit_text
from vagus import VagusError
from vagus.sdk import load_settings, show


def launch(
    name: str,
    url: str | None,
    token: str | None,
    *,
    pins: Path | None,
    mock: bool,
    check: bool,
    systemd: bool,
) -> None:
    home = load_settings().home
    path = (pins or home / "pins.toml").expanduser().absolute()
    wiring = read_wiring(path)
    if check:
        with Board(wiring.parts, mock_pins()).opened():
            show(_as_read(wiring))
    elif systemd and (url or token):
        raise VagusError(
            "Anyone can read a unit, so it holds no token. Run the body once with --url and "
            "--token, which it remembers, and then leave them out."
        )
    elif systemd:
        show(unit_text(home, ["--name", name, "--pins", str(path), *["--mock"] * mock]))
    else:
        pin_factory = mock_pins() if mock else None
        Pi(name, wiring, pin_factory, url=url, token=token, pair_as="tools").run()


def _as_read(wiring: Wiring) -> str:
    lines = [
        f"{name}: " + ", ".join(f"{key} = {value}" for key, value in settings.items())
        for name, part in wiring.parts.items()
        if (settings := part.model_dump(exclude_defaults=True))
    ]
    return "\n".join([*lines, *(f"{reflex.name}: {reflex}" for reflex in wiring.reflexes)])
