"""Experiments built on flowgraphs: sweeps, result files, code design and pictures."""
