"""Files as frames and back: framing, repair and reassembly."""
