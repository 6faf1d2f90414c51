"""The modem's physical layer: OFDM bursts that each stand alone."""
