"""The codes, their profiles, and the streams that carry their frames."""
