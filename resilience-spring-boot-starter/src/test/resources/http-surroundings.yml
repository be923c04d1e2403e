server.servlet.context-path: /shop
spring:
  mvc:
    servlet.path: /app
    hiddenmethod.filter.enabled: true
  webflux:
    base-path: /shop/app
    hiddenmethod.filter.enabled: true

resilience:
  rate-limits:
    roomy:
      rate: 1000/h
    per-user:
      rate: 1/h
      per: user
    per-route:
      rate: 1/h
      per: route
    orders:
      rate: 3/h
    deletes:
      rate: 2/h
  http:
    deny: user:spammer
    rules:
      routed:
        path: /, /items/{id}, /*/{id:probe}
        limits: roomy
      by-user:
        path: /user
        limits: per-user
      once:
        path: /shared, /by-filter, /by-chain
        limits: per-route
      orders:
        path: /orders/**
        limits: orders
      deletes:
        path: /orders
        methods: DELETE
        limits: deletes
