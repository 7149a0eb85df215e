-- The crawler writes this table, and nothing else.
CREATE TABLE page (
  url   VARCHAR(255) COLLATE utf8mb4_bin PRIMARY KEY,
  body  TEXT COLLATE utf8mb4_bin NOT NULL, -- words, with single spaces between them
  links JSON NOT NULL                      -- an array of URLs
);

-- Pages with the same body are one document, whose canonical URL is the least of theirs.
CREATE TABLE duplicate (
  hash BINARY(32),
  url  VARCHAR(255) COLLATE utf8mb4_bin,
  PRIMARY KEY (hash, url)
);
CREATE TABLE document (
  hash   BINARY(32) PRIMARY KEY,
  url    VARCHAR(255) COLLATE utf8mb4_bin,
  copies INT NOT NULL,
  body   TEXT COLLATE utf8mb4_bin NOT NULL
);

-- The word index.
CREATE TABLE posting (
  word VARCHAR(64) COLLATE utf8mb4_bin,
  hash BINARY(32),
  PRIMARY KEY (word, hash)
);

-- Links, by where they lead, and how many lead to each URL.
CREATE TABLE link (
  target VARCHAR(255) COLLATE utf8mb4_bin,
  source VARCHAR(255) COLLATE utf8mb4_bin,
  PRIMARY KEY (target, source)
);
CREATE TABLE popularity (
  url     VARCHAR(255) COLLATE utf8mb4_bin PRIMARY KEY,
  inlinks INT NOT NULL
);
