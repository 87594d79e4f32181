"""The set-up wizard, which builds an n-gram model and installs the neural model."""
