"""Streams over ZeroMQ, as GNU Radio's blocks send them: sinks bind, and sources connect."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal, Self

from streamcodec.errors import InputError
from streamcodec.extras import require
from streamcodec.runtime import Block
from streamcodec.settings import setting
from streamcodec.storage.raw import ItemType, RawFormat
from streamcodec.streams import Samples, Signal

MOST_MESSAGE_BYTES = 2**26
_SENT_BYTES = 2**20
_POLL_MILLISECONDS = 50


class Socket(Block):
    address: int | str = setting(about="a port on loopback, or an address such as tcp://HOST:PORT")
    item: ItemType = setting("float", about="what GNU Radio's block carries")

    waits: ClassVar[bool] = True

    def _open(self, kind: str, attach: str, **options: Any) -> Self:
        self._zmq = zmq = require("zmq")
        self._context, self._format = zmq.Context(), RawFormat(self.item)
        self._socket = self._context.socket(getattr(zmq, kind))
        self._in_use = threading.Lock()  # a socket belongs to one thread at a time
        address = str(self.address)
        address = f"tcp://127.0.0.1:{address}" if address.isdecimal() else address
        try:
            for name, value in ({"linger": 0, "hwm": 16} | options).items():
                setattr(self._socket, name, value)
            getattr(self._socket, attach)(address)
        except zmq.ZMQError as error:
            self.__exit__()
            raise InputError(f"cannot {attach} to {address}: {zmq.strerror(error.errno)}") from None
        return self

    def __exit__(self, *failure: Any) -> None:
        with self._in_use:
            self._socket.close()

    def _patiently(self, action: str, *arguments: Any) -> Any:
        """Try again and again, until the graph stops."""
        while not self.place.stopping.is_set():
            with self._in_use, suppress(self._zmq.Again):
                return getattr(self._socket, action)(*arguments, copy=False)
        return None


class ZmqSource(Socket):
    """Samples from a ZeroMQ PUSH or PUB socket. It has no end of its own: follow it with head."""

    pattern: Literal["pull", "sub"] = setting("pull", about="the socket's kind")

    def __enter__(self) -> Self:
        everything = {"subscribe": b""} if self.pattern == "sub" else {}
        limits = {"rcvtimeo": _POLL_MILLISECONDS, "maxmsgsize": MOST_MESSAGE_BYTES}
        return self._open(self.pattern.upper(), "connect", **limits, **everything)

    def process(self) -> Iterator[Signal]:
        while (message := self._patiently("recv")) is not None:
            data = message.buffer
            if data[:3] == b"\xf0\x5f\x01" and len(data) >= 19 and not any(data[15:19]):
                raise InputError("the messages carry GNU Radio's tags. Set Pass Tags to No there.")
            if message.more or len(data) % self._format.item_bytes:
                raise InputError(
                    f"a message of {len(data)} bytes is not whole {self.item} items of "
                    f"{self._format.item_bytes} bytes. Check the sender's type, "
                    "and that it sends no key."
                )
            yield Signal(values=self._format.read(data))


class ZmqSink(Socket):
    """Send samples to ZeroMQ PULL or SUB sockets. It waits for a receiver, and drops nothing."""

    pattern: Literal["push", "pub"] = setting("push", about="the socket's kind")

    def __enter__(self) -> Self:
        self._heard_from = self.pattern == "push"
        timeouts = {"sndtimeo": _POLL_MILLISECONDS, "rcvtimeo": _POLL_MILLISECONDS}
        if self.pattern == "push":
            return self._open("PUSH", "bind", **timeouts)
        # To subscribers XPUB is PUB, but it tells of their arrival and can wait for them.
        return self._open("XPUB", "bind", **timeouts, xpub_nodrop=1)

    def process(self, signal: Samples | Signal) -> None:
        self._send(self._format.write(signal.values))

    def flush(self) -> None:
        self._send(self._format.finish())
        with self._in_use:
            self._socket.close(linger=0 if self.place.stopping.is_set() else -1)
        self._context.term()  # waits until the tail has left

    def _send(self, data: memoryview) -> None:
        for first in range(0, len(data), _SENT_BYTES):
            self._heard_from = self._heard_from or self._patiently("recv") is not None
            self._patiently("send", data[first : first + _SENT_BYTES])
