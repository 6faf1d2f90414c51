"""Devices and users' files: opening them safely, and the layouts of what is in them."""
