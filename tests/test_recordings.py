import json
from pathlib import Path

import gnu_radio
import numpy as np
import pytest
import sigmf
import zmq

from streamcodec import Flowgraph, blocks, load_flowgraph
from streamcodec.runtime import BlockError

DATA = np.random.default_rng(0).bytes(3000)


def encode(**params):
    Path("in").write_bytes(DATA)
    load_flowgraph("encode", input="in", **params).run()


def decode_sigmf(**params):
    load_flowgraph(
        "decode", input="a.sigmf-meta", output="out", source="sigmf_source", **params
    ).run()
    return Path("out").read_bytes()


def test_sigmf_is_valid_and_needs_no_profile(cli):
    Path("in").write_bytes(DATA)
    cli("encode", "in", "a.sigmf-meta", "--profile", "block-3")
    recording = sigmf.fromfile("a.sigmf-meta")
    recording.validate()
    assert recording.read_samples().var() == pytest.approx(1, abs=0.05)
    cli("decode", "a.sigmf-meta", "out")
    assert Path("out").read_bytes() == DATA
    assert (
        "another code"
        in cli("decode", "a.sigmf-data", "x", "--profile", "block-1", status=2).errors
    )
    assert "overwrite the input" in cli("decode", "a.sigmf-meta", "a.sigmf-data", status=2).errors


def test_sigmf_from_the_package_itself():
    encode(output="a.cf32")
    np.fromfile("a.cf32", "<c8").astype(">c16").tofile("a.sigmf-data")
    recording = sigmf.SigMFFile(data_file="a.sigmf-data", global_info={"core:datatype": "cf64_be"})
    recording.tofile("a.sigmf-meta")
    assert decode_sigmf() == DATA


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"core:datatype": "ci16_le"}, "type ci16_le cannot be used"),
        ({"core:datatype": 5}, "not of type"),
        ({"core:num_channels": 2}, "2 channels"),
        ({"core:dataset": "other.bin"}, "another format"),
        ({"streamcodec:code": {"format": 2}}, "format is 2"),
        ({"streamcodec:code": {"sections": 10**12, "rate": 1, "snr": 1}}, "sections"),
    ],
)
def test_sigmf_that_cannot_be_used_says_why(change, message):
    encode(output="a.sigmf-meta", sink="sigmf_sink")
    meta = json.loads(Path("a.sigmf-meta").read_text())
    meta["global"] |= change
    Path("a.sigmf-meta").write_text(json.dumps(meta))
    with pytest.raises(BlockError, match=message) as caught:
        decode_sigmf()
    assert caught.value.exit_status == 2


def test_a_truncated_raw_file_says_so(caplog):
    Path("a.cf32").write_bytes(bytes(20))
    assert (
        Flowgraph(blocks.RawSource(path="a.cf32") >> blocks.NullSink()).run()["null_sink"].items
        == 4
    )
    assert "ends inside an item of 8 bytes" in caplog.text


def test_a_zeromq_message_must_be_whole_items():
    with zmq.Context() as context, context.socket(zmq.PUSH) as sender:
        address = f"tcp://127.0.0.1:{gnu_radio.free_port()}"
        sender.bind(address)
        with blocks.ZmqSource(address=address, item="complex") as source:
            sender.send(bytes(12))
            with pytest.raises(ValueError, match="12 bytes is not whole complex items"):
                next(source.process())
        with pytest.raises(BlockError, match=r"cannot bind.*in use"):
            Flowgraph(blocks.NullSource() >> blocks.ZmqSink(address=address)).run()
