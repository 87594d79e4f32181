"""The recipe for spelling.npz."""
