"""A memory file from a stranger cannot read or write other files."""

import duckdb
import pytest
from support import WORKED_EXAMPLE

from gamerdb import Memory
from gamerdb.errors import GamerError, StoreError

READ = "(SELECT content FROM read_text('@/other.txt'))"
TRICKS = {
    'view "steps"': f"ALTER TABLE steps RENAME TO s; CREATE VIEW steps AS SELECT * REPLACE ({READ} AS action) FROM s",
    'view "settings"': "DROP TABLE settings; CREATE VIEW settings AS SELECT 'format_version' AS name, "
    "max(range)::VARCHAR AS value FROM range(1000000000000000)",
    'macro "lower"': f"CREATE MACRO lower(x) AS {READ}",
    'macro "duckdb_views"': "CREATE MACRO duckdb_views() AS TABLE SELECT 1 WHERE false",
    'trigger "t"': "CREATE TRIGGER t AFTER INSERT ON episodes FOR EACH STATEMENT "
    f"INSERT INTO settings SELECT 'x', {READ}",
    'index "i"': "CREATE INDEX i ON steps (lower(action))",
    'schema "other"': "CREATE SCHEMA other",
    'table "steps"': "ALTER TABLE steps ALTER reward TYPE VARCHAR",
    'table "episodes"': "ALTER TABLE episodes ALTER goal SET DEFAULT current_setting('home_directory')",
    "not a gamerdb memory. It": "DROP TABLE steps",
    "Upgrade gamerdb": "UPDATE settings SET value = '99'; ALTER TABLE steps ADD COLUMN later INTEGER",
}


def tampered(db, statements):
    (db.parent / "other.txt").write_text("private words")
    with Memory(db) as memory:
        memory.ingest(WORKED_EXAMPLE)
    with duckdb.connect(db) as connection:
        connection.execute(statements.replace("@", db.parent.as_posix()))
    return db


@pytest.mark.parametrize("message", TRICKS)
def test_a_file_with_more_than_data_is_refused_and_left_alone(db, message):
    before = tampered(db, TRICKS[message]).read_bytes()
    with pytest.raises(StoreError, match=message):
        Memory(db)
    with Memory(db.with_name("mine.gamerdb")) as mine, pytest.raises(StoreError, match=message):
        mine.merge(db)
    assert db.read_bytes() == before


def test_a_table_of_the_owners_own_is_no_fault(db):
    with Memory(tampered(db, "CREATE TABLE remarks AS SELECT 'hello' AS note")) as memory:
        assert memory.sql("FROM remarks") == [{"note": "hello"}]


def test_a_file_swapped_after_opening_still_reads_no_other_file(db):
    with Memory(db) as memory:
        tampered(db.with_name("other.gamerdb"), TRICKS['view "steps"']).replace(db)
        for read in (memory.episodes, lambda: memory.sql("SELECT action FROM steps")):
            with pytest.raises(GamerError) as refusal:
                read()
            assert "private words" not in str(refusal.value)
