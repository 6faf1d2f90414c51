"""SigMF metadata, with the code that a recording carries."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..code import Code
from ..errors import InputError
from ..extras import require
from ..profiles import FORMAT, code_from_table, profile_table
from .raw import ItemType, RawFormat

MOST_BYTES = 2**22
_ENDINGS = ".sigmf-meta", ".sigmf-data"


def is_sigmf(path: Path) -> bool:
    if path.suffix.lower() == ".sigmf":
        raise InputError(f"{path}: SigMF archives are not supported. Use a .sigmf-meta file.")
    return path.suffix.lower() in _ENDINGS


def sigmf_paths(path: Path) -> tuple[Path, Path]:
    """The metadata's and the samples'."""
    if not is_sigmf(path):
        raise InputError(f"{path}: a SigMF recording is named by its .sigmf-meta file")
    meta, data = (path if path.suffix.lower() == end else path.with_suffix(end) for end in _ENDINGS)
    return meta, data


class Recording(NamedTuple):
    format: RawFormat
    sample_rate: float | None
    code: Code | None


def read_meta(path: Path) -> Recording:
    validate = require("sigmf.validate").validate
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        if len(content) > MOST_BYTES:
            raise InputError(f"the metadata has more than {MOST_BYTES >> 20} MiB")
        meta = json.loads(content)
        validate(meta)
        return _recording(meta)
    except (ValueError, RecursionError, require("jsonschema").ValidationError) as error:
        raise InputError(f"{path}: {getattr(error, 'message', error)!s:.300}") from None


def _recording(meta: dict[str, Any]) -> Recording:
    info = meta["global"]
    if not (kind := re.fullmatch(r"([rc])f(32|64)_(le|be)", info["core:datatype"])):
        raise InputError(
            f"samples of type {info['core:datatype']} cannot be used, as the decoder needs their "
            "true scale. Convert them to rf32_le or cf32_le."
        )
    if info.get("core:num_channels", 1) != 1:
        raise InputError(f"it has {info['core:num_channels']} channels, and only one can be used")
    wrapped = any(capture.get("core:header_bytes") for capture in meta["captures"])
    if wrapped or info.get("core:trailing_bytes") or "core:dataset" in info:
        raise InputError("its samples are inside a file of another format, which is not supported")
    part = f"{'<' if kind[3] == 'le' else '>'}f{int(kind[2]) // 8}"
    table = info.get("streamcodec:code")
    return Recording(
        RawFormat("complex" if kind[1] == "c" else "float", part),
        info.get("core:sample_rate"),
        None if table is None else code_from_table(table),
    )


def meta_text(item: ItemType, sha512: str, sample_rate: float | None, code: Code | None) -> str:
    info: dict[str, Any] = {"core:datatype": f"{'c' if item == 'complex' else 'r'}f32_le"}
    info |= {"core:sha512": sha512, "core:recorder": "streamcodec"}
    if sample_rate:
        info["core:sample_rate"] = sample_rate
    if code:
        info["core:extensions"] = [
            {"name": "streamcodec", "version": f"{FORMAT}.0.0", "optional": True}
        ]
        info["streamcodec:code"] = profile_table(code)
    recording = require("sigmf").SigMFFile(global_info=info)
    recording.add_capture(0)
    return str(recording.dumps()) + "\n"
