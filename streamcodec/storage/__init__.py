"""Users' files: opening them safely, and the layouts of what we put in them."""
