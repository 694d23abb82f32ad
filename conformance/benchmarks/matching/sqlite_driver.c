/* Fills, indexes, joins and updates two tables of an in-memory database. */
#include "sqlite3.h"

static const char script[] =
    "CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, price REAL, kind INT);"
    "CREATE TABLE sale(item INT, day INT, amount INT);"
    "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)"
    "  INSERT INTO item SELECT i, printf('item %x', i * 7919 % 4093), i % 97 / 4.0, i % 13 FROM n;"
    "INSERT INTO sale SELECT id * 31 % 1500, id % 365, id % 7 FROM item, (VALUES (1), (2), (3));"
    "CREATE INDEX by_name ON item(name);"
    "CREATE INDEX by_item ON sale(item, day);"
    "SELECT kind, sum(amount * price) FROM item JOIN sale ON id = item GROUP BY kind ORDER BY 2;"
    "SELECT upper(name) FROM item WHERE name LIKE '%a%' ORDER BY price DESC, name LIMIT 50;"
    "UPDATE item SET name = name || kind WHERE id IN (SELECT item FROM sale WHERE day < 100);"
    "DELETE FROM sale WHERE amount = 0;";

int main(void) {
  sqlite3 *db;
  int failed = sqlite3_open(":memory:", &db) || sqlite3_exec(db, script, 0, 0, 0);
  for (int i = 0; i < 300 && !failed; i++)
    failed = sqlite3_exec(db, "SELECT count(*) FROM item, sale WHERE id = item AND id = 7", 0, 0, 0);
  return sqlite3_close(db) || failed;
}
