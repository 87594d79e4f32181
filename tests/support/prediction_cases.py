"""Pairs of input text and expected top candidate, valid with and without the neural model."""

TOP_CANDIDATE_CASES = [
    ("rather ", "than"),
    ("one of ", "the"),
    ("ONE OF ", "THE"),
    ("one  of ", "the"),
    ("and in th", "the"),
    ("and then i", "I"),
    ("flew to lond", "London"),
    ("my iph", "iPhone"),
    ("I haven’", "haven’t"),
    ("a well-kn", "well-known"),
    ("Im", "I'm"),
    ("I dont", "don't"),
]
