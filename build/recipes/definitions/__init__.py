"""The recipe for meanings.zip."""
