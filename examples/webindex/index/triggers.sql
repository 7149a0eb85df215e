-- page -> duplicate, document -> posting
-- page -> link -> popularity

CREATE TRIGGER cluster_duplicates ASYNC AFTER INSERT OR UPDATE OF body OR DELETE ON page FOR EACH ROW
BEGIN
  DECLARE was BINARY(32) DEFAULT UNHEX(SHA2(OLD.body, 256));
  DECLARE now BINARY(32) DEFAULT UNHEX(SHA2(NEW.body, 256));
  -- Every run changes its documents' rows, so two runs on one cluster take turns.
  IF was IS NOT NULL THEN
    DELETE FROM duplicate WHERE hash = was AND url = OLD.url;
    UPDATE document SET copies = copies - 1, url = (SELECT MIN(d.url) FROM duplicate d WHERE d.hash = was)
      WHERE hash = was;
    DELETE FROM document WHERE hash = was AND copies = 0;
  END IF;
  IF now IS NOT NULL THEN
    INSERT INTO duplicate VALUES (now, NEW.url);
    INSERT INTO document VALUES (now, NEW.url, 1, NEW.body)
      ON DUPLICATE KEY UPDATE copies = copies + 1, url = LEAST(url, NEW.url);
  END IF;
END;

CREATE TRIGGER index_words ASYNC AFTER INSERT ON document FOR EACH ROW
  INSERT INTO posting
  SELECT DISTINCT w.word COLLATE utf8mb4_bin, NEW.hash
  FROM JSON_TABLE(CONCAT('[', REPLACE(JSON_QUOTE(NEW.body), ' ', '","'), ']'),
    '$[*]' COLUMNS (word VARCHAR(64) PATH '$')) w;

CREATE TRIGGER forget_words ASYNC AFTER DELETE ON document FOR EACH ROW
  DELETE posting
  FROM JSON_TABLE(CONCAT('[', REPLACE(JSON_QUOTE(OLD.body), ' ', '","'), ']'),
    '$[*]' COLUMNS (word VARCHAR(64) PATH '$')) w
  STRAIGHT_JOIN posting ON posting.word = w.word COLLATE utf8mb4_bin AND posting.hash = OLD.hash;

CREATE TRIGGER invert_links ASYNC AFTER INSERT OR UPDATE OF links OR DELETE ON page FOR EACH ROW
BEGIN
  -- The absent side is NULL, and so has no links. One that is deleted and put back is no net change.
  DELETE link
  FROM JSON_TABLE(OLD.links, '$[*]' COLUMNS (url VARCHAR(255) PATH '$')) l
  STRAIGHT_JOIN link ON link.target = l.url COLLATE utf8mb4_bin AND link.source = OLD.url;
  INSERT INTO link
  SELECT DISTINCT l.url COLLATE utf8mb4_bin, NEW.url
  FROM JSON_TABLE(NEW.links, '$[*]' COLUMNS (url VARCHAR(255) PATH '$')) l;
END;

CREATE TRIGGER count_link ASYNC AFTER INSERT ON link FOR EACH ROW
  INSERT INTO popularity VALUES (NEW.target, 1) ON DUPLICATE KEY UPDATE inlinks = inlinks + 1;

CREATE TRIGGER uncount_link ASYNC AFTER DELETE ON link FOR EACH ROW
BEGIN
  UPDATE popularity SET inlinks = inlinks - 1 WHERE url = OLD.target;
  DELETE FROM popularity WHERE url = OLD.target AND inlinks = 0;
END;
