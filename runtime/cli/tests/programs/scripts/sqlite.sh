# The write-ahead log's index is a shared mapping, here used by two processes at once.

sqlite3 data.db <<'END'
pragma journal_mode = wal;
create table t (n integer primary key, text, real);
with recursive c(n) as (select 1 union all select n + 1 from c where n < 20000)
  insert into t select n, printf('%x', n * 2654435761), n / 7.0 from c;
create index by_text on t (text);
select count(*), sum(real), min(text) from t where text like '%abc%';
.shell sqlite3 data.db "delete from t where n % 3 = 0"
select count(*), group_concat(n) filter (where n < 9) from t;
vacuum;
pragma integrity_check;
END
