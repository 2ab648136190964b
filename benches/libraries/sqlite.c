// Fills a database in memory, indexes it, and joins, groups and updates its rows.
#include "sqlite3.h"
#include <stdio.h>

static const char script[] =
    "create table sale(id integer primary key, shop, item text, price);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)"
    "  insert into sale select i, i * 7919 % 503, 'item ' || (i * 104729 % 9973), i * 31 % 1000 from n;"
    "create index by_item on sale(item, price);"
    "create table shop as select shop as id, count(*) as sales, sum(price) as takings from sale group by shop;"
    "update sale set price = price + 5 where item like '%77%';"
    "select count(*), sum(price) from sale join shop on shop.id = sale.shop where price * sales > takings;"
    "select item, max(price), count(distinct shop) from sale group by item order by 2 desc, 1 limit 2;"
    "delete from sale where id % 3 = 0;"
    "select sum(length(item)) from sale;";

static int print_row(void *unused, int count, char **values, char **names) {
  for (int column = 0; column < count; column++) printf("%s%c", values[column], column + 1 < count ? '|' : '\n');
  return 0;
}

int main(void) {
  sqlite3 *database;
  return sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, print_row, NULL, NULL);
}
