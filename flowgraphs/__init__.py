"""The flowgraph files that `streamcodec run NAME` finds by name."""
