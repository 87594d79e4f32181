"""Imports a word list or an export file into a user dictionary, as the Import button does."""

from foreword.user_dictionary.import_export import read_import


def import_words(user_dictionary, path):
    """Import `path` into `user_dictionary`. Return the parsed word list, or None for an export."""
    word_list, apply_import = read_import(path)
    apply_import(user_dictionary)
    return word_list
