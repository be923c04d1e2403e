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
    per-tenant:
      rate: 1/h
      per: tenant
      tiers:
        gold: 2/h
    orders:
      rate: 3/h
    deletes:
      rate: 2/h
  tenants:
    - id: acme
      tier: gold
  http:
    trusted-proxies: 127.0.0.1
    deny: user:spammer, tenant:gone, ip:203.0.113.9
    allow: tenant:friend
    rules:
      routed:
        path: /, /items/{id}, /*/{id:probe}, /annotated
        limits: roomy
      by-user:
        path: /user
        limits: per-user
      by-tenant:
        path: /tenant
        limits: per-tenant
      once:
        path: /shared, /by-filter, /by-chain, /by-mapping
        limits: per-route
      orders:
        path: /orders/**
        limits: orders
      deletes:
        path: /orders
        methods: DELETE
        limits: deletes
