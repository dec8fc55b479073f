CREATE TABLE a (
  id INT,
  name VARCHAR(10),
  born DATE
);
CREATE INDEX by_name ON a (name);
