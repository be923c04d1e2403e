spring:
  application:
    name: order-service
  datasource:
    druid:
      url: jdbc:h2:mem:${random.uuid};DB_CLOSE_DELAY=-1
      max-active: 8
      validation-query: select 1
      filters: stat
  cloud:
    openfeign:
      circuitbreaker:
        enabled: true

stock:
  url: http://localhost:8081

resilience:
  rate-limits:
    place-order:
      rate: 3/h
    reports:
      rate: 2/h
      per: user
  circuit-breakers:
    place-order:
      window: 4
    stock-client-delivery-days-string:
      window: 4
  timeouts:
    order-mapper-count-days-without-orders:
      duration: 1s
  http:
    propagate-to: localhost
    deny: user:mallory
    rules:
      reports:
        path: /reports/**
        limits: reports
