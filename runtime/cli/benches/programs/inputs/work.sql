-- Inserts, an index, a join, grouping and sorting, in memory.
CREATE TABLE player (id INTEGER PRIMARY KEY, name TEXT, team INTEGER);
CREATE TABLE game (id INTEGER PRIMARY KEY, player INTEGER, score INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
INSERT INTO player SELECT i, printf('player %x', i * 48271 % 2147483647), i % 97 FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)
INSERT INTO game SELECT i, 1 + i * 7919 % 50000, i * 48271 % 10007 FROM n;
CREATE INDEX by_player ON game (player, score);
SELECT team, count(*), sum(score) FROM player JOIN game ON game.player = player.id
GROUP BY team ORDER BY 3 DESC LIMIT 3;
SELECT name, (SELECT max(score) FROM game WHERE game.player = player.id) FROM player
WHERE name LIKE '%a%' ORDER BY 2 DESC, 1 LIMIT 3;
UPDATE game SET score = score + 1 WHERE id % 5 = 0;
SELECT count(DISTINCT score), avg(score) FROM game;
