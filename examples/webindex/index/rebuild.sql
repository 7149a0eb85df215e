-- The same index, computed from scratch. It runs on MySQL and MariaDB too.

TRUNCATE duplicate;
TRUNCATE document;
TRUNCATE posting;
TRUNCATE link;
TRUNCATE popularity;

INSERT INTO duplicate SELECT UNHEX(SHA2(body, 256)), url FROM page;

INSERT INTO document
SELECT c.hash, c.url, c.copies, page.body
FROM (SELECT hash, MIN(url) AS url, COUNT(*) AS copies FROM duplicate GROUP BY hash) c
JOIN page ON page.url = c.url;

INSERT INTO posting
SELECT DISTINCT w.word COLLATE utf8mb4_bin, document.hash
FROM document, JSON_TABLE(CONCAT('[', REPLACE(JSON_QUOTE(document.body), ' ', '","'), ']'),
  '$[*]' COLUMNS (word VARCHAR(64) PATH '$')) w;

INSERT INTO link
SELECT DISTINCT l.url COLLATE utf8mb4_bin, page.url
FROM page, JSON_TABLE(page.links, '$[*]' COLUMNS (url VARCHAR(255) PATH '$')) l;

INSERT INTO popularity SELECT target, COUNT(*) FROM link GROUP BY target;
