"""The recipe for harm_classifier.npz."""
