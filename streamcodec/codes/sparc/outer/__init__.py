"""The outer code: a scrambler, a CRC-32 and Reed-Solomon."""
