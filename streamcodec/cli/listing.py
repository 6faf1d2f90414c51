"""The commands that list things: profiles, blocks, modes and devices."""

from typing import Annotated

import typer

from ..support.errors import unknown
from ..views.tables import table_text


def profiles(
    shown: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A profile to print as a file.")
    ] = None,
) -> None:
    """List the shipped codes, and the noise that each was designed for."""
    from ..codes.profiles import profile_names, profile_text, resolve
    from ..theory import ebn0_from_snr, gap_db, to_db

    if shown is not None:
        return print(profile_text(resolve(shown)), end="")
    rows = [("profile", "bits/sample", "payload bytes", "samples", "gap dB", "Eb/N0 dB", "snr dB")]
    for name in profile_names():
        code = resolve(name)
        snr, rate = code.design_snr, code.true_rate
        levels = gap_db(snr, rate), ebn0_from_snr(snr, rate), to_db(snr)
        sizes = f"{rate:.3f}", str(code.payload_bytes), str(code.frame_samples)
        rows.append((name, *sizes, *(f"{level:.2f}" for level in levels)))  # type: ignore[arg-type]
    print(table_text(rows, "<>>>>>>"))


def blocks(
    name: Annotated[str | None, typer.Argument(help="A block to describe in full.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Describe them all.")] = False,
) -> None:
    """List the blocks, or one block's ports and settings."""
    from ..runtime.registry import installed_blocks
    from ..views import reference

    known = installed_blocks()
    if markdown:
        print(reference.markdown(known))
        return
    if name is None:
        rows = [(key, reference.summary(block)) for key, block in known.items()]
        print(table_text(rows, "<<"))
        return
    if not (block := known.get(name.lower())):
        raise unknown("block type", name, known)
    print(reference.description(block), reference.signature(block), sep="\n\n")
    if settings := reference.settings(block):
        print("\n" + table_text([("setting", "default", ""), *settings], "<<<"))


def modes() -> None:
    """List the modem's modes. Each is named for its medium and the SNR that it needs."""
    from ..link.transfer import Plan
    from ..phy.modes import DEFAULT_MODE, modes

    rows = [("mode", "band Hz", "SNR dB", "in band dB", "bit/s for 20 kB", "bit/s for 1 MB")]
    for name, mode in modes().items():
        short, long = (8 * size / Plan.make(mode, size, None).seconds for size in (20_000, 10**6))
        band = f"{mode.waveform.low_hz}-{mode.waveform.high_hz}"
        label = name + " (default)" * (name == DEFAULT_MODE)
        levels = f"{mode.snr_db}", f"{mode.band_snr_db:.0f}"
        rows.append((label, band, *levels, f"{short:,.0f}", f"{long:,.0f}"))
    print(table_text(rows, "<>>>>>"))


def devices() -> None:
    """List the sound cards."""
    from ..io.devices import cards, portaudio

    library = portaudio()
    rows = [("index", "name", "host API", "inputs", "outputs", "rate", "default")]
    for card in cards():
        roles = zip(("input", "output"), library.default.device, strict=True)
        default = ", ".join(role for role, index in roles if index == card["index"])
        channels = card["max_input_channels"], card["max_output_channels"]
        rate = str(round(card["default_samplerate"]))
        rows.append((card["index"], card["name"], card["api"], *channels, rate, default))
    print(table_text(rows, "><<>>><") if rows[1:] else "No sound card was found. --wav needs none.")
