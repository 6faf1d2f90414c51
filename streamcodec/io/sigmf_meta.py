"""SigMF metadata, with the code that a recording carries."""

import json
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ..codes.profiles import FORMAT, code_from_table, profile_table
from ..codes.sparc.code import Code
from ..support.errors import InputError
from ..support.extras import require
from .raw import RawFormat

MOST_BYTES = 2**22
META_ENDING, DATA_ENDING = ".sigmf-meta", ".sigmf-data"
_ARCHIVE_ENDINGS = ".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"
_EXTENSION = "streamcodec"


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVE_ENDINGS)


def is_sigmf(path: Path) -> bool:
    return is_archive(path) or path.suffix.lower() in (META_ENDING, DATA_ENDING)


def sigmf_paths(path: Path) -> tuple[Path, Path]:
    """The metadata's and the samples'."""
    if is_archive(path) or not is_sigmf(path):
        note = "SigMF archives are only read, and " if is_archive(path) else ""
        raise InputError(f"{path}: {note}a SigMF recording is named by its {META_ENDING} file")
    return _partner(path, META_ENDING), _partner(path, DATA_ENDING)


def _partner(path: Path, ending: str) -> Path:
    if path.suffix.lower() == ending:
        return path
    capitals = path.with_suffix(ending.upper())
    return capitals if path.suffix.isupper() and capitals.exists() else path.with_suffix(ending)


class Recording(NamedTuple):
    format: RawFormat
    sample_rate: float | None
    code: Code | None
    sha512: str | None = None


def read_meta(path: Path) -> Recording:
    with path.open("rb") as file:
        return parse_meta(file.read, path, path.with_suffix(DATA_ENDING))


def parse_meta(read: Callable[[int], bytes], path: Path, data: PurePath) -> Recording:
    """`path` is what the user named, and `data` is where the samples are."""
    validate = require("sigmf.validate").validate
    content = read(MOST_BYTES + 1)
    try:
        if len(content) > MOST_BYTES:
            raise InputError(f"the metadata has more than {MOST_BYTES >> 20} MiB")
        meta = json.loads(content)
        if isinstance(meta, dict):  # recorders leave out the lists that they have nothing for
            meta |= {name: meta.get(name) or [] for name in ("captures", "annotations")}
        validate(meta)
        return _recording(meta, data.name)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: the metadata is not JSON: {error}") from None
    except require("jsonschema").ValidationError as error:
        where = "".join(f"{key}: " for key in error.absolute_path)
        raise InputError(f"{path}: {where + error.message:.300}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error!s:.300}") from None


def _recording(meta: dict[str, Any], data_name: str) -> Recording:
    info = meta["global"]
    if info.get("core:num_channels", 1) != 1:
        raise InputError(f"it has {info['core:num_channels']} channels, and only one can be used")
    wrapped = any(capture.get("core:header_bytes") for capture in meta["captures"])
    if wrapped or info.get("core:trailing_bytes"):
        raise InputError("its samples are inside a file of another format, which is not supported")
    if PurePath((dataset := info.get("core:dataset", data_name)).lower()) != PurePath(
        data_name.lower()
    ):
        raise InputError(
            f"core:dataset names {dataset!r:.80}, not {data_name}. A file of another format is not "
            "supported. If the recording was renamed, delete that entry."
        )
    for extension in info.get("core:extensions", ()):
        if not extension["optional"] and extension["name"] != _EXTENSION:
            raise InputError(f"it requires the extension {extension['name']!r:.80}, which we lack")
    table = info.get("streamcodec:code")
    return Recording(
        RawFormat(info["core:datatype"]),
        info.get("core:sample_rate"),
        None if table is None else code_from_table(table),
        info.get("core:sha512", "").strip().lower() or None,
    )


def meta_text(datatype: str, sha512: str, sample_rate: float | None, code: Code | None) -> str:
    info: dict[str, Any] = {"core:datatype": datatype}
    info |= {"core:sha512": sha512, "core:recorder": "streamcodec"}
    if sample_rate:
        info["core:sample_rate"] = sample_rate
    if code:
        info["core:extensions"] = [
            {"name": _EXTENSION, "version": f"{FORMAT}.0.0", "optional": True}
        ]
        info["streamcodec:code"] = profile_table(code)
    recording = require("sigmf").SigMFFile(global_info=info)
    recording.add_capture(0)
    return str(recording.dumps()) + "\n"
