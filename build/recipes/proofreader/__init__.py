"""The recipe for proofreader.npz."""
