CREATE TABLE a (
  id INT,
  name VARCHAR(80),
  born DATE
);
CREATE INDEX by_name ON a (name);
