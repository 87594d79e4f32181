"""The recipe for mixing.json."""
