"""The sound-card modem: OFDM bursts that each stand alone, and files made of them."""
