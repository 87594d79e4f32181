"""The recipe for resources/foreword_resources/tagger. See recipes.tagger.train."""
