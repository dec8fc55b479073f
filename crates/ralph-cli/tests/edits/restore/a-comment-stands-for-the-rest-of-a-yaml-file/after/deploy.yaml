service:
  name: shop
  replicas: 4
  port: 8080
database:
  host: db
  pool: 10
logging:
  level: info
  file: shop.log
