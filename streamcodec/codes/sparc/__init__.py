"""The inner code: power allocations, dictionaries and decoders."""
