CREATE TABLE warehouse (
  w INT PRIMARY KEY, name VARCHAR(10), address VARCHAR(70), tax DECIMAL(4,4), ytd DECIMAL(14,2));
CREATE TABLE district (
  w INT, d INT, name VARCHAR(10), address VARCHAR(70), tax DECIMAL(4,4), ytd DECIMAL(14,2), next_order INT,
  PRIMARY KEY (w, d), FOREIGN KEY (w) REFERENCES warehouse (w));
CREATE TABLE customer (
  w INT, d INT, c INT, given_name VARCHAR(16), surname VARCHAR(16), address VARCHAR(70), credit CHAR(2), discount DECIMAL(4,4),
  balance DECIMAL(12,2), paid DECIMAL(12,2), payments INT, deliveries INT, remarks VARCHAR(500),
  PRIMARY KEY (w, d, c), KEY (w, d, surname, given_name), FOREIGN KEY (w, d) REFERENCES district (w, d));
CREATE TABLE history (
  customer_w INT, customer_d INT, c INT, w INT, d INT, entered DATETIME, amount DECIMAL(6,2), remarks VARCHAR(24),
  FOREIGN KEY (customer_w, customer_d, c) REFERENCES customer (w, d, c), FOREIGN KEY (w, d) REFERENCES district (w, d));
CREATE TABLE item (
  i INT PRIMARY KEY, name VARCHAR(24), price DECIMAL(5,2), remarks VARCHAR(50));
CREATE TABLE stock (
  w INT, i INT, quantity INT, district_info CHAR(240), sold INT, order_count INT, remote_count INT, remarks VARCHAR(50),
  PRIMARY KEY (w, i), FOREIGN KEY (w) REFERENCES warehouse (w), FOREIGN KEY (i) REFERENCES item (i));
CREATE TABLE orders (
  w INT, d INT, o INT, c INT, entered DATETIME, carrier INT, line_count INT,
  PRIMARY KEY (w, d, o), KEY (w, d, c, o), FOREIGN KEY (w, d, c) REFERENCES customer (w, d, c));
CREATE TABLE new_order (
  w INT, d INT, o INT,
  PRIMARY KEY (w, d, o), FOREIGN KEY (w, d, o) REFERENCES orders (w, d, o));
CREATE TABLE order_line (
  w INT, d INT, o INT, line INT, supplier INT, i INT, delivered DATETIME, quantity INT, amount DECIMAL(6,2), district_info CHAR(24),
  PRIMARY KEY (w, d, o, line), FOREIGN KEY (w, d, o) REFERENCES orders (w, d, o), FOREIGN KEY (supplier, i) REFERENCES stock (w, i))
