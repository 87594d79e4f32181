"""The pipeline that builds an n-gram model from text. `build.py` runs its five stages."""
