"""Recordings as libsndfile, ffmpeg and dying recorders leave them."""

import io
import os
import shutil
import struct
import subprocess
import threading
import tracemalloc
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import need
from hypothesis import given
from hypothesis import strategies as st
from sound import DATA, RATE, receive, send, through

from streamcodec import blocks
from streamcodec.cli.advice import advice
from streamcodec.runtime import BlockError
from streamcodec.support.errors import InputError
from streamcodec.testing import run_block

NOISE = np.random.default_rng(0).integers(-9000, 9000, (70_001, 8)).astype(np.float32) / 2**15
MONO = NOISE[:, :1]


def stored(sound=MONO, kind="WAV", subtype=None, endian=None):
    file = io.BytesIO()
    soundfile.write(file, sound, RATE, subtype, endian, kind)
    return file.getvalue()


def ffmpeg(sound, options):
    """The options end with a file's name, or with - for a pipe."""
    need(shutil.which("ffmpeg"), "ffmpeg")
    *middle, name = options.split()
    command = ["ffmpeg", "-v", "error", "-y", "-i", "-", *middle, name]
    piped = subprocess.run(command, input=stored(sound), stdout=subprocess.PIPE, check=True).stdout
    return piped or Path(name).read_bytes()


@contextmanager
def as_file(content):
    Path("recording").write_bytes(content)
    yield "recording"


@contextmanager
def as_pipe(content):
    def write():
        with suppress(BrokenPipeError), open("pipe", "wb") as pipe:
            pipe.write(content)

    os.mkfifo("pipe")
    (writer := threading.Thread(target=write, daemon=True)).start()
    try:
        yield "pipe"
    finally:
        writer.join(10)
        os.unlink("pipe")


@pytest.fixture(params=[as_file, as_pipe])
def offered(request):
    return request.param


def read(offered, content):
    """The samples, and any damage."""
    with offered(content) as path:
        signal = run_block(source := blocks.SoundFileSource(path=path, all_channels=True))
    return signal and signal.values, source.result() and source.result().damage


def check_whole(offered, content, expected=MONO):
    values, damage = read(offered, content)
    assert damage is None
    np.testing.assert_allclose(values, expected, atol=1e-6)


def complaint(offered, content):
    with offered(content) as path, pytest.raises(BlockError) as failure:
        receive(path=path)
    return failure.value


@pytest.mark.parametrize(
    "kind", ["WAV", "WAVEX", "W64", "RF64", "AIFF", "CAF", "FLAC", "AU", "NIST", "IRCAM"]
)
def test_samples_are_those_that_libsndfile_reads(offered, kind):
    linear = "PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW", "ALAC_16", "ALAC_24"
    for subtype in filter(lambda name: name.startswith(linear), soundfile.available_subtypes(kind)):
        content = stored(NOISE[:9001, :2], kind, subtype)
        check_whole(offered, content, soundfile.read(io.BytesIO(content))[0])


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "CAF", "AIFF", "OGG"])
@pytest.mark.parametrize("channels", [1, 3, 6, 7, 8])
def test_no_channel_is_mixed_or_lost(kind, channels):
    content = stored(NOISE[:9001, :channels], kind)
    expected = soundfile.read(io.BytesIO(content), always_2d=True)[0]
    values = read(as_file, content)[0]
    if kind == "OGG":  # Vorbis has its own order of loudspeakers
        values, expected = np.sort(values[: len(expected)]), np.sort(expected)
    np.testing.assert_allclose(values, expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["wav", "w64", "aiff", "caf", "au", "flac", "wav -rf64 always"])
def test_what_ffmpeg_wrote_to_a_pipe_is_read_whole(offered, kind):
    values, damage = read(offered, ffmpeg(MONO[:-1], f"-f {kind} -"))
    assert damage is None
    np.testing.assert_array_equal(values, MONO[:-1])


@pytest.mark.parametrize("length", [0, 1, 50_000, 50_001, 0x7FFF_F000, 2**32 - 1])
@pytest.mark.parametrize("outer_too", [False, True])
def test_a_wav_whose_lengths_were_never_written(offered, length, outer_too):
    content = bytearray(stored())
    struct.pack_into("<I", content, content.index(b"data") + 4, length)
    if outer_too:
        struct.pack_into("<I", content, 4, length and min(length + 36, 2**32 - 1))
    check_whole(offered, content)


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF"])
@pytest.mark.parametrize("noted", [0, 20_000])
def test_a_recorder_that_died_after_its_last_header(offered, kind, noted):
    start = len(stored(MONO[:0], kind))
    check_whole(offered, stored(MONO[:noted], kind)[:start] + stored(MONO, kind)[start:])


@pytest.mark.parametrize("tag", [b"LIST\x0c\0\0\0INFOIART\0\0\0\0", b"TAG" + b"\xe9" * 125])
@pytest.mark.parametrize(("kind", "subtype"), [("WAV", "PCM_24"), ("RF64", "FLOAT")])
def test_tags_after_the_sound_are_not_sound(offered, tag, kind, subtype):
    check_whole(offered, stored(MONO, kind, subtype) + tag)


def test_unusual_headers():
    for subtype in "PCM_16", "PCM_24", "FLOAT":
        check_whole(as_file, stored(NOISE[:, :2], subtype=subtype, endian="BIG"), NOISE[:, :2])
    aiff = stored(kind="AIFF")
    sound = aiff.index(b"SSND")
    check_whole(as_file, aiff[:12] + aiff[sound:] + aiff[12:sound])
    latin = ffmpeg(MONO, "-metadata title=cafe tagged.wav").replace(b"cafe", b"caf\xe9")
    check_whole(as_file, latin)


VIDEO = "-f lavfi -i color=size=64x64 -shortest -map 1 -map 0"
MEMOS = {
    "m4a, index last": "-b:a 128k memo.m4a",
    "m4a, index first": "-b:a 128k -movflags faststart memo.m4a",
    "m4a, in fragments": "-b:a 128k -movflags empty_moov -frag_duration 500000 -f mp4 -",
    "webm": "-b:a 128k -f webm -",
    "opus": "-b:a 128k memo.opus",
    "mp3": "-q:a 0 -f mp3 -",
    "aac": "-b:a 128k memo.aac",
    "mp4 video": f"{VIDEO} -b:a 128k memo.mp4",
    "mkv video": f"{VIDEO} -c:a flac memo.mkv",
}


@pytest.mark.parametrize("memo", MEMOS)
def test_voice_memos_and_videos_decode(memo, caplog):
    content = ffmpeg(np.pad(send("voice-0", DATA[:999]), RATE // 2), MEMOS[memo])
    for offered in as_file, as_pipe:
        with offered(content) as path:
            assert receive(path=path) == DATA[:999]
        assert read(offered, content)[1] is None
    assert not caplog.text


def test_amr_is_read(offered):
    frame = b"\x3c" + bytes(31)  # 20 ms at 12.2 kbit/s
    values, damage = read(offered, b"#!AMR\n" + 100 * frame)
    assert (values.shape, damage) == ((16_000, 1), None)


def test_joined_files_may_change_their_rate_and_channels():
    parts = (ffmpeg(MONO, f"{options} -f adts -") for options in ("", "-ar 32000 -ac 2"))
    values, _ = read(as_file, b"".join(parts))
    assert values.shape == (pytest.approx(2 * len(MONO), rel=0.05), 1)


@pytest.mark.parametrize("name", ["recording", "list.m3u8", "list.ffconcat", "list.wav"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_list_of_other_files_is_no_recording(name, text):
    Path("other.wav").write_bytes(stored())
    Path(name).write_text(text)
    with pytest.raises(BlockError, match="not a sound file"):
        run_block(blocks.SoundFileSource(path=name))


def test_a_name_is_only_a_name():
    Path("other.wav").write_bytes(stored(-MONO))
    Path("concat:other.wav").write_bytes(stored(kind="FLAC"))
    signal = run_block(blocks.SoundFileSource(path="concat:other.wav"))
    np.testing.assert_array_equal(signal.values, MONO[:, 0])


def test_a_movie_cannot_take_its_sound_from_another_file():
    movie = ffmpeg(MONO, "-c:a pcm_s16le other.mov")
    # A Macintosh alias: one level up and one down, and the file's path.
    path = b"/other.mov"
    alias = bytes(10 + 28 + 12 + 64 + 16) + struct.pack(">hh16xhh", 1, 1, 2, len(path)) + path
    entry = struct.pack(">I4sI", 16 + len(alias), b"alis", 0) + alias + b"\xff\xff\0\0"
    at = movie.rindex(b"dref") + 12
    referring = bytearray(movie[:at] + entry + movie[at + 12 :])
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        start = movie.rindex(box, 0, at) - 4
        size = int.from_bytes(movie[start : start + 4])
        struct.pack_into(">I", referring, start, size + len(entry) - 12)
    Path("referring.mov").write_bytes(referring)
    following = ["ffmpeg", "-v", "error", "-enable_drefs", "1", "-i", "./referring.mov"]
    assert len(subprocess.check_output([*following, "-f", "s16le", "-"])) == 2 * len(MONO)
    assert run_block(blocks.SoundFileSource(path="referring.mov")) is None


CUT = ["x.wav", "x.w64", "x.aiff", "x.caf", "x.flac", "-f flac -", "-f wav -", "-q:a 9 x.ogg"]


@pytest.mark.parametrize("form", [*CUT, "x.m4a", "-movflags faststart x.m4a", "-f webm -"])
def test_a_cut_recording_is_named_as_the_cause(offered, form):
    content = ffmpeg(send("voice-0", DATA[:2500]), form)
    failure = complaint(offered, content[: len(content) * 2 // 5])
    refused = isinstance(failure.__cause__, InputError)
    message = str(failure) if refused else advice(failure.results)
    assert "cut short" in message
    assert "SNR" not in message


def test_damage_is_named_and_what_follows_it_is_used(offered):
    def damaged(repair):
        content = bytearray(stored(send("wire-20", repair=repair), "FLAC"))
        content[40_000:40_100] = bytes(100)
        return content

    assert "recording is damaged" in advice(complaint(offered, damaged(0)).results)
    with offered(damaged(100)) as path:
        assert receive(path=path) == DATA


def test_other_causes_are_told_apart():
    assert "is empty" in str(complaint(as_file, b""))
    assert "holds no sound" in advice(complaint(as_file, stored(MONO[:0])).results)
    silent = ffmpeg(MONO, "-f lavfi -i color=size=64x64:duration=1 -map 1 video.mp4")
    assert "no sound track" in str(complaint(as_file, silent))
    assert "compression" in advice(complaint(as_file, ffmpeg(send("wire-50"), "x.mp3")).results)
    whole = send("wire-50")
    for ppm in -1000, 1000:
        noisy = through(whole, snr_db=30, ppm=ppm)[: round(len(whole) * (1 + ppm / 1e6))]
        assert "too noisy" in advice(complaint(as_file, stored(noisy)).results)


@given(st.sampled_from(["WAV", "W64", "RF64", "AIFF", "CAF", "FLAC", "OGG"]), st.data())
def test_a_spoilt_header_gives_sound_or_a_refusal(kind, data):
    content = bytearray(stored(MONO[:3000], kind))
    for at, value in data.draw(st.dictionaries(st.integers(4, 110), st.integers(0, 255))).items():
        content[at] = value
    cause = None
    try:
        read(as_file, content)
    except BlockError as error:
        cause = error.__cause__
    assert cause is None or isinstance(cause, InputError)


@pytest.mark.parametrize("kind", ["WAV", "CAF", "FLAC"])
def test_memory_stays_flat(offered, kind):
    content = stored(np.tile(MONO, (60, 1)), kind)
    with offered(content) as path, blocks.SoundFileSource(path=path) as source:
        tracemalloc.start()
        try:
            assert sum(map(len, source.process())) == 60 * len(MONO)
            assert tracemalloc.get_traced_memory()[1] < len(content) / 8
        finally:
            tracemalloc.stop()
