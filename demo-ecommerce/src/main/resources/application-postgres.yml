# The shop creates its tables, and leaves existing rows alone.
spring:
  datasource:
    url: jdbc:postgresql://localhost:5432/shop
    username: shop
    password: shop
