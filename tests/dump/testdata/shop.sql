-- One of everything that a dump must carry.
SET NAMES utf8mb4;
CREATE TABLE customer (
  id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
  name VARCHAR(40) NOT NULL COMMENT 'it''s \\ shown',
  email VARCHAR(80) COLLATE utf8mb4_bin UNIQUE,
  town VARCHAR(20) CHARACTER SET latin1 DEFAULT 'São Paulo',
  tier ENUM('free','pro','it''s') NOT NULL DEFAULT 'pro',
  tags SET('a','b','c') DEFAULT 'a,c',
  flags BIT(5) DEFAULT b'101',
  token VARBINARY(8) DEFAULT x'ff00',
  born DATE,
  wakes TIME(3),
  joined TIMESTAMP(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
  since TIMESTAMP NULL DEFAULT '2020-01-01 12:00:00',
  notes TEXT,
  photo BLOB,
  settings JSON,
  home POINT,
  initial CHAR(1) AS (LEFT(name, 1)) STORED,
  secret INT INVISIBLE DEFAULT (1 + 2),
  KEY (name(5), born DESC),
  KEY lowered ((LOWER(name))),
  FULLTEXT (notes),
  CONSTRAINT named CHECK (name <> '' AND name NOT LIKE '%\'%\'%')
) AUTO_INCREMENT=7 COMMENT='people';

CREATE TABLE `an order` (
  id BIGINT AUTO_INCREMENT PRIMARY KEY,
  customer INT UNSIGNED NOT NULL,
  `total``s` DECIMAL(12,2) NOT NULL DEFAULT 0,
  weight DOUBLE,
  ratio FLOAT,
  vintage YEAR,
  FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE
);

CREATE TABLE trail (what VARCHAR(20));

INSERT INTO customer (name, email, born, wakes, joined, notes, photo, settings, home, secret) VALUES
  ('Ann 😀', 'A@x', '1980-02-29', '-12:30:00.250', '2024-03-01 10:00:00.000001', 'two\nlines\t"quoted" \\', x'00ff27225c0a1a',
   '{"k": [1, 2.5, "é"], "big": 18446744073709551615}', POINT(1, 2), 9),
  ('O''Hara', 'a@x', NULL, NULL, '2024-03-01 10:00:00', '', '', NULL, NULL, NULL);
INSERT INTO `an order` VALUES (1, 7, 1234567890.12, 0.1e-300, 1.5, 1999), (5, 8, -0.01, NULL, NULL, NULL);
INSERT INTO trail VALUES ('same'), ('same'), (NULL);

CREATE VIEW totals AS SELECT c.name, SUM(o.`total``s`) AS total FROM customer c JOIN `an order` o ON o.customer = c.id GROUP BY c.name;
CREATE SQL SECURITY INVOKER VIEW best (who, amount) AS SELECT * FROM totals /* big ones */ WHERE total > 0;
CREATE VIEW pros AS SELECT id, name FROM customer WHERE tier = "pro" WITH CHECK OPTION;

DELIMITER //
CREATE TRIGGER z_first BEFORE INSERT ON trail FOR EACH ROW SET NEW.what = CONCAT(NEW.what, '1')//
CREATE TRIGGER a_second BEFORE INSERT ON trail FOR EACH ROW BEGIN
  SET NEW.what = CONCAT(NEW.what, '2');
END//
CREATE FUNCTION doubled(n DECIMAL(12,2)) RETURNS VARCHAR(20) DETERMINISTIC COMMENT 'twice' RETURN n * 2//
CREATE PROCEDURE note(IN what VARCHAR(9), OUT total INT) MODIFIES SQL DATA BEGIN
  INSERT INTO trail VALUES (what);
  SELECT COUNT(*) INTO total FROM trail;
END//
CREATE EVENT sweep ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 00:00:00' DISABLE DO DELETE FROM trail//
