"""The user database's schema. Add a migration to change it; never edit a released migration."""

from sqlite_utils import Database, Migrations

migrations = Migrations("personal")
"""Each `name` is stored in the table `_sqlite_migrations`, so it must never change."""


@migrations(name="create_tables")
def create_tables(database: Database) -> None:
    # A source is either a topic, or the user's typing in one language, which has an empty name.
    database.table("sources").create(
        {"id": int, "language": str, "name": str, "enabled": int}, pk="id"
    )
    database.table("sources").create_index(["language", "name"], unique=True)
    database.table("choices").create({"word": str, "kind": str, "spelling": str}, pk="word")
    database.table("shortcuts").create({"abbreviation": str, "expansion": str}, pk="abbreviation")
    database.execute(
        """CREATE TABLE counts (
            context TEXT, word TEXT, source INTEGER, count INTEGER,
            PRIMARY KEY (context, word, source)
        ) WITHOUT ROWID"""
    )
    database.execute(
        """CREATE TABLE forms (
            word TEXT, form TEXT, source INTEGER, count INTEGER,
            PRIMARY KEY (word, form, source)
        ) WITHOUT ROWID"""
    )


@migrations(name="count_revisions")
def create_revision_tables(database: Database) -> None:
    # `revisions` has one row of counters, by which a process detects other processes' writes.
    database.table("revisions").insert({"everything": 0, "typing": 0, "shortcuts": 0})
    database.table("typing_notes").create({"revision": int, "ngrams": str}, pk="revision")


@migrations(name="create_first_uses")
def create_first_occurrence_table(database: Database) -> None:
    # See first_occurrences.py. `has_capital` is NULL if the word's case was not informative.
    database.execute(
        """CREATE TABLE first_uses (
            fingerprint INTEGER, source INTEGER, has_capital INTEGER,
            PRIMARY KEY (fingerprint, source)
        ) WITHOUT ROWID"""
    )
