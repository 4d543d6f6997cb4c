CREATE TABLE customers (id int PRIMARY KEY, name varchar(20) NOT NULL DEFAULT 'a', password char(9),
  state int CHECK (state IN (0, 1)), twice int GENERATED ALWAYS AS (id * 2), born date);
CREATE TABLE notes (id int, owner int REFERENCES customers (id), body text,
  CONSTRAINT k PRIMARY KEY (id), CONSTRAINT c CHECK (id BETWEEN 1 AND 9));
ALTER TABLE notes ADD CONSTRAINT f FOREIGN KEY (owner) REFERENCES customers;
ALTER TABLE notes RENAME COLUMN body TO words;
ALTER TABLE customers DROP COLUMN born;
CREATE VIEW people (a, b) AS WITH p AS (SELECT * FROM customers)
  SELECT p.name, count(n.id) FROM p JOIN notes n ON n.owner = p.id UNION SELECT 'x', 1;
CREATE TABLE copied AS SELECT a FROM people;
CREATE TABLE alike (LIKE notes);
INSERT INTO notes VALUES (1, 2, 'a;b'), (2, NULL, '');
DROP TABLE IF EXISTS gone;
GRANT SELECT (id), UPDATE ON notes TO mcpgen_account;
CREATE PROCEDURE count_notes(IN who int, OUT total int) BEGIN SELECT 1; END;
