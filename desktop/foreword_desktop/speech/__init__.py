"""Speech features of the editor: read-aloud playback and typing echo."""
