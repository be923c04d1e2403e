spring:
  application:
    name: shop
resilience:
  business-errors: java.util.NoSuchElementException
  retries:
    receipts:
      ignore: java.io.FileNotFoundException
  timeouts:
    lambda:
      duration: 1s
      standalone: true
---
spring:
  config:
    activate:
      on-profile: bare
  jmx:
    enabled: true
    unique-names: true
resilience:
  budgets:
    sms:
      calls: 1
      pointcut: execution(* com.example.shop.bare.TextMessages.send())
    mail:
      calls: 1
      standalone: true
management:
  endpoints:
    jmx:
      exposure:
        include: resilience
---
spring:
  config:
    activate:
      on-profile: mvc | webflux
server:
  port: 0
  address: 127.0.0.1
resilience:
  rate-limits:
    per-ip:
      rate: 1/h
      per: ip
  http:
    propagate-to:
      - 127.0.0.1
    rules:
      ruled:
        path: /ruled
        limits: per-ip
        priority: P0
      slow:
        path: /slow
        timeout: 1s
management:
  endpoints:
    web:
      exposure:
        include: health, metrics, degradation, resilience, resiliencechanges, resiliencecallers, resilienceconsole
  endpoint:
    health:
      show-details: always
    degradation:
      access: unrestricted
    resiliencechanges:
      access: unrestricted
