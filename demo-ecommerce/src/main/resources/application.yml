server:
  address: 127.0.0.1
  port: 8080

shop:
  shoppers: 100               # shopper1, shopper2 and so on up to a million, all with the password "demo"
  stock: 500                  # of each product
  password-cost: 10           # the bcrypt cost; 4 makes a login cheap enough for a load test
  operator-password: operator
  slow-database: false        # true holds each borrowed connection for an extra 15 to 40 ms
  reconcile-after: 5s         # how long a payment stays pending before it is sent again
  pay-within: 5m              # how long an unpaid order keeps its stock
  ship-after: 10s             # how long a paid order is being packed

resilience:
  rate-limits:
    logins:
      rate: 120/m             # failed logins count too; a flash sale logs 60 shoppers in from one address
      per: ip
    per-ip:
      rate: 5000/s            # a flash sale sends 1,700/s from one address
      per: ip
    per-tenant:
      rate: 5/s
      burst: 20
      per: tenant             # login/Tenants gives each shopper a tenant
      tiers:
        gold: 10000/s
  tenants:
    - id: retail
      tier: gold
    - id: trial.co
      priority: P2            # under overload, even its checkout is shed with P2
  http:
    propagate-to:
      - 127.0.0.1             # the two partners
    rules:
      login:
        path: /api/login
        methods:
          - POST
        limits:
          - logins
        priority: P0
      page:                   # nobody can order without these, and no annotation gives them a priority
        path:
          - /
          - /index.html
          - /*.js
          - /*.css
          - /*.svg
          - /lib/*
          - /api/session
          - /api/status
        priority: P0
      api:
        path: /api/**
        limits:
          - per-ip
          - per-tenant
      payment:
        path: /api/orders/*/payment
        timeout: 5s
  timeouts:
    reads:
      duration: 100ms
    writes:
      duration: 500ms
  retries:
    core-reads:
      attempts: 3
      backoff: 20ms
  circuit-breakers:
    payment:
      window: 10
      minimum-calls: 5
      failure-rate: 50%
      slow-call: 2s
      slow-call-rate: 80%
      open-for: 30s
      probes: 3

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, degradation, resilience, resiliencechanges, resiliencecallers, resilienceconsole, partners, flashsale, books
  endpoint:
    degradation:
      access: unrestricted    # SecurityRules keeps the actuator for the operator
    resiliencechanges:
      access: unrestricted
    health:
      show-details: when-authorized
  health:
    redis:
      enabled: false          # the shop runs on without Redis, so Redis must not take it DOWN

spring:
  application:
    name: shop
  data:
    redis:
      repositories:
        enabled: false
  datasource:
    url: jdbc:h2:mem:shop-${random.uuid};MODE=PostgreSQL;DATABASE_TO_LOWER=TRUE;LOCK_TIMEOUT=10000;DB_CLOSE_DELAY=-1
    hikari:
      maximum-pool-size: 10
  task:
    scheduling:
      pool:
        size: 7               # one for each job, so that a job that waits delays no other
  sql:
    init:
      mode: always
  http:
    clients:
      imperative:
        factory: jdk
  jackson:
    deserialization:
      accept-float-as-int: false   # a quantity of 1.5 is an error, not 1
  mvc:
    problemdetails:
      enabled: true
    servlet:
      load-on-startup: 1
