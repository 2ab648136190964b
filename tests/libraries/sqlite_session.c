// A database in a file: filled, closed, opened again and queried.
#include "sqlite3.h"
#include <stdio.h>

static const char *const FILLING[] = {
    "CREATE TABLE city(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE)",
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, city REFERENCES city, amount REAL CHECK(amount >= 0), day TEXT, note BLOB)",
    "CREATE TABLE log(what)",
    "CREATE TRIGGER gone AFTER DELETE ON sale WHEN old.id % 1000 = 0 BEGIN INSERT INTO log VALUES(old.day); END",
    "INSERT INTO city(name) VALUES('Lima'), ('Oslo'), ('Zürich'), ('Pune'), ('Accra')",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO sale "
    "SELECT i, i * i % 5 + 1, i * 7919 % 1000 / 8.0, date('2020-01-01', '+' || (i % 800) || ' days'), zeroblob(i % 90) FROM n",
    "CREATE INDEX by_day ON sale(day, amount)",
    "BEGIN; UPDATE sale SET amount = 0; ROLLBACK",
    "DELETE FROM sale WHERE id % 4 = 0",
    "INSERT INTO city(name) VALUES('OSLO')",
    "VACUUM",
    0,
};

static const char *const QUERIES[] = {
    "SELECT name, count(sale.id), sum(amount), round(avg(amount), 3) FROM city LEFT JOIN sale ON city = city.id GROUP BY 1",
    "SELECT day, amount, rank() OVER (ORDER BY amount DESC), sum(amount) OVER (ORDER BY id ROWS 2 PRECEDING) "
    "FROM sale WHERE day BETWEEN '2020-02-28' AND '2020-03-01' ORDER BY id LIMIT 6",
    "SELECT group_concat(what, ' ') FROM log",
    "SELECT json_group_object(name, json_array(id, length(name))), '{\"a\": [1, 2.5]}' ->> '$.a[1]' FROM city",
    "SELECT printf('%,d %.3e', 9223372036854775807, 1.0 / 3), hex('é'), strftime('%j %w', '2024-12-25'), 1e308 * 10",
    "SELECT name FROM city WHERE name LIKE '%a' EXCEPT SELECT 'Lima'",
    "SELEC 1",
    "PRAGMA integrity_check",
    0,
};

static int print_row(void *unused, int count, char **values, char **names) {
  for (int at = 0; at < count; at++) printf("%s%c", values[at] ? values[at] : "NULL", at + 1 < count ? '|' : '\n');
  return 0;
}

static int session(const char *const *statements) {
  sqlite3 *database;
  if (sqlite3_open("shop.db", &database)) return puts(sqlite3_errmsg(database)), 1;
  for (; *statements; statements++)
    if (sqlite3_exec(database, *statements, print_row, 0, 0)) printf("refused: %s\n", sqlite3_errmsg(database));
  return sqlite3_close(database);
}

int main(void) { return session(FILLING) || session(QUERIES) || remove("shop.db"); }
