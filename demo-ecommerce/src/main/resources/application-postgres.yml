# The shop creates or upgrades its tables, and keeps existing rows.
spring:
  datasource:
    url: jdbc:postgresql://localhost:5432/shop
    username: shop
    password: shop
  sql:
    init:
      schema-locations: classpath:upgrade-postgres.sql, classpath:schema.sql
      separator: ^^^ END OF SCRIPT ^^^   # sends each script whole, because the upgrade has semicolons inside a block
