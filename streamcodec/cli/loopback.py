"""`streamcodec loopback`."""

import json
import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..views.tables import table_text
from .advice import advice
from .display import Results
from .options import Device, Json, ModeOption, SampleRate
from .run import run_shipped

_SPARE_SECONDS = 2.5  # of recording, for the delay and the silence before playback


def loopback(
    mode: ModeOption = "room-10",
    seconds: Annotated[float, typer.Option(min=0, max=10**6, help="About how long to play.")] = 6,
    plot: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="Draw the response and the SNR.")
    ] = None,
    as_json: Json = False,
    device: Device = None,
    output_device: Annotated[str | None, typer.Option(help="If playback needs another.")] = None,
    sample_rate: SampleRate = None,
) -> None:
    """Play and record at once, and report on the link. Exit with 1 if a frame is lost."""
    from ..link.transfer import GAP_SECONDS
    from ..phy.modes import find_mode
    from ..views.canvas import check_picture_path

    if plot:
        check_picture_path(plot)
    shape = find_mode(mode).longest_burst
    bursts = max(1, math.ceil(seconds / (shape.seconds + GAP_SECONDS)))
    frames = bursts * shape.frames
    results = run_shipped(
        "loopback",
        mode=shape.mode.name,
        frames=frames,
        seconds=1.001 * bursts * (shape.seconds + GAP_SECONDS) + _SPARE_SECONDS,
        input=device,
        output=output_device or device,
        sample_rate=sample_rate,
    )
    report = _report(results, frames)
    print(json.dumps(report) if as_json else _text(report))
    if plot and (measurement := results["link"]._typical):
        from ..views.link import draw_link

        draw_link(measurement, plot)
    if report["frame_errors"]:
        print(advice(results), file=sys.stderr)
        raise typer.Exit(1)


def _report(results: Results, frames: int) -> dict[str, Any]:
    link, speaker, microphone = results["link"], results["speaker"], results["microphone"]
    arrival = link.first_burst_seconds
    delay = None if arrival is None else microphone.started_at + arrival - speaker.started_at
    names = "snr_db", "clock_ppm", "clipped", "echo_seconds", "fastest_mode"
    return {
        "frames": frames,
        "frame_errors": max(0, frames - results["frames"].passed),
        "delay_seconds": delay,
        **{name: getattr(link, name) for name in names},
        "overruns": microphone.overruns,
        "underruns": speaker.underruns,
    }


def _text(report: dict[str, Any]) -> str:
    rows = [("frames lost", "{frame_errors} of {frames}")]
    if report["snr_db"] is not None:
        rows += [
            ("SNR", "{snr_db:.1f} dB"),
            ("delay", "{delay_seconds:.2f} s, buffers included"),
            ("clock offset", "{clock_ppm:+z.1f} ppm"),
            ("clipped samples", "{clipped:.2%}"),
            ("echoes", "{echo_seconds:.3f} s"),
            ("fastest mode", report["fastest_mode"] or "none"),
        ]
    rows.append(("sound card slips", "{overruns} recording, {underruns} playing"))
    return table_text([(name, form.format(**report)) for name, form in rows], "<<")
