"""Discovery, download and reading of the text files that a model is built from."""
