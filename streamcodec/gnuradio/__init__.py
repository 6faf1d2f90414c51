"""Our encoder and decoder as blocks inside GNU Radio 3.10, and their files for Companion."""
