"""What streams, channels and sweeps know of a code, whatever its kind."""

from dataclasses import dataclass

BATCH_SAMPLES = 2**18  # enough that a call's overhead vanishes, and few enough for the cache


class FrameCode:
    """A subclass gives the two sizes. Its own blocks do the encoding and the decoding."""

    payload_bytes: int
    frame_samples: int

    @property
    def true_rate(self) -> float:
        """Payload bits per sample, after all parity and any CRC."""
        return 8 * self.payload_bytes / self.frame_samples

    @property
    def batch_frames(self) -> int:
        return max(1, BATCH_SAMPLES // self.frame_samples)


@dataclass
class Uncoded(FrameCode):
    """Payloads with no code. Their frames count as one sample for each bit."""

    payload_bytes: int

    def __post_init__(self) -> None:
        self.frame_samples = 8 * self.payload_bytes
