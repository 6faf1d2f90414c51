"""Streams over ZeroMQ, as GNU Radio's blocks send them: sinks bind, and sources connect."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal, Self

from streamcodec.codes.streams import Samples, Signal
from streamcodec.io.raw import ItemType, RawFormat
from streamcodec.runtime import Block
from streamcodec.support.errors import DataLostError, InputError
from streamcodec.support.extras import require
from streamcodec.support.settings import setting

from .recordings import values_of

MOST_MESSAGE_BYTES = 2**26
_SENT_BYTES = 2**20
_POLL_MILLISECONDS = 50
# How long ZeroMQ's own threads may take to follow one event with the next, on a busy machine.
_SETTLE_SECONDS = 1.0


class Socket(Block):
    address: int | str = setting(
        about="a port on loopback, or an address such as tcp://HOST:PORT", fixed=True
    )
    item: ItemType = setting("float", about="what GNU Radio's block carries", fixed=True)

    waits: ClassVar[bool] = True

    def _open(self, kind: str, attach: str, **options: Any) -> Self:
        self._zmq = zmq = require("zmq")
        self._context, self._format = zmq.Context(), RawFormat(self.item)
        self._socket = self._context.socket(getattr(zmq, kind))
        self._monitor = self._socket.get_monitor_socket()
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
        self._close(linger=0)

    def _close(self, linger: int) -> None:
        with self._in_use:
            if not self._socket.closed:
                self._socket.disable_monitor()
                self._monitor.close(linger=0)
                self._socket.close(linger=linger)

    def _new_events(self) -> list[str]:
        """What has happened to the connections since the last call."""
        names = []
        with self._in_use:
            while not self._monitor.closed and self._has_message(self._monitor):
                event = require("zmq.utils.monitor").recv_monitor_message(self._monitor)["event"]
                names.append(self._zmq.Event(event).name)
        return names

    def _has_message(self, socket: Any) -> bool:
        return bool(socket.get(self._zmq.EVENTS) & self._zmq.POLLIN.value)

    def _patiently(self, action: str, *arguments: Any, **options: Any) -> Any:
        """Try again and again, until the graph stops."""
        while not self.place.stopping.is_set():
            with self._in_use, suppress(self._zmq.Again):
                return getattr(self._socket, action)(*arguments, copy=False, **options)
            self._check_peers()
        return None

    def _check_peers(self) -> None:
        """Fail if data was lost with a connection."""
        raise NotImplementedError


class ZmqSource(Socket):
    """A signal from a ZeroMQ PUSH or PUB socket. It has no end of its own: follow it with head."""

    pattern: Literal["pull", "sub"] = setting("pull", about="the socket's kind", fixed=True)
    sample_rate: float | None = setting(None, about="items a second", gt=0, fixed=True)

    def __enter__(self) -> Self:
        self._cut_off_at: float | None = None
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
            yield Signal(values=self._format.read(data), sample_rate=self.sample_rate)

    def _check_peers(self) -> None:
        """ZeroMQ reconnects when a sender leaves, but not when it has cut one off itself."""
        for event in self._new_events():
            self._cut_off_at = time.monotonic() if event == "DISCONNECTED" else None
        if self._cut_off_at and time.monotonic() - self._cut_off_at > _SETTLE_SECONDS:
            raise DataLostError(
                f"the sender was cut off, and its data is lost. It sent a message of over "
                f"{MOST_MESSAGE_BYTES >> 20} MiB, or its socket does not suit {self.pattern}."
            )


class ZmqSink(Socket):
    """Send samples to ZeroMQ PULL or SUB sockets. It waits for a receiver, and for a slow one.

    The graph fails if a PULL socket, or the last SUB socket, leaves while there is more to send.
    """

    pattern: Literal["push", "pub"] = setting("push", about="the socket's kind", fixed=True)

    def __enter__(self) -> Self:
        self._connections = self._receivers = 0
        self._topics: set[bytes] = set()
        self._queued: deque[Any] = deque()  # a tracker for each message that may not have left
        self._started = self._deserted = False
        timeouts = {"sndtimeo": _POLL_MILLISECONDS, "rcvtimeo": _POLL_MILLISECONDS}
        if self.pattern == "push":
            return self._open("PUSH", "bind", **timeouts)
        # To subscribers XPUB is PUB, but it tells of their arrival and can wait for them.
        return self._open("XPUB", "bind", **timeouts, xpub_nodrop=1)

    def process(self, signal: Samples | Signal) -> None:
        self._send(self._format.write(values_of(signal)))

    def flush(self) -> None:
        self._send(self._format.finish())
        self._await_queue()
        self._close(linger=0 if self.place.stopping.is_set() else -1)
        self._context.term()  # waits until the tail has left

    def _send(self, data: memoryview) -> None:
        for first in range(0, len(data), _SENT_BYTES):
            self._check_peers()
            while self.pattern == "pub" and not self._topics:
                if (request := self._patiently("recv")) is None:
                    return
                self._subscribe(request.bytes)
            if tracker := self._patiently("send", data[first : first + _SENT_BYTES], track=True):
                self._queued.append(tracker)
                self._started = True
                self._has_queue()

    def _has_queue(self) -> bool:
        while self._queued and self._queued[0].done:
            self._queued.popleft()
        return bool(self._queued)

    def _await_queue(self) -> None:
        """Tell a receiver that leaves with everything from one that leaves messages behind.

        ZeroMQ frees those only when the socket is next used, so until then their trackers show it.
        Messages under 64 KiB are copied and not tracked, but all of them are less than TCP holds.
        """
        deadline = float("inf")
        while self._has_queue() and not self.place.stopping.is_set():
            if self._receiver_left():
                deadline = min(deadline, time.monotonic() + _SETTLE_SECONDS)
            if time.monotonic() > deadline:
                self._check_peers()
                deadline = float("inf")
            with suppress(self._zmq.NotDone):
                self._queued[0].wait(_POLL_MILLISECONDS / 1000)

    def _check_peers(self) -> None:
        self._receiver_left()
        with self._in_use:
            while self.pattern == "pub" and self._has_message(self._socket):
                self._subscribe(self._socket.recv())
        if self._deserted:
            raise DataLostError(
                "the receiver left before the end, and the data on its way there is lost"
            )

    def _receiver_left(self) -> bool:
        """Since the last call. A connection that never shook hands, as a port scan, is none."""
        left = False
        for event in self._new_events():
            self._connections += (event == "ACCEPTED") - (event == "DISCONNECTED")
            self._receivers += event == "HANDSHAKE_SUCCEEDED"
            if self._receivers > self._connections:
                self._receivers, left = self._connections, True
        # Each PULL socket takes a share of the stream, where each SUB socket has all of it.
        self._deserted |= left and self._started and (self.pattern == "push" or not self._receivers)
        return left

    def _subscribe(self, request: bytes) -> None:
        """XPUB tells of a topic's first subscriber with 1, and of its last one's going with 0."""
        (self._topics.add if request[:1] == b"\1" else self._topics.discard)(request[1:])
        self._deserted |= self._started and not self._topics
