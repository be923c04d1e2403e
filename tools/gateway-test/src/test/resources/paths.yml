spring:
  cloud:
    gateway:
      server:
        webflux:
          routes:
            - id: next
              uri: no://op
              predicates:
                - Canary=next
              filters:
                - SetStatus=418
            - id: cart
              uri: ${back-end}
              predicates:
                - Path=/shop/cart/{item}
                - Method=GET
              filters:
                - StripPrefix=1
                - Resilience=cart
            - id: shop
              uri: ${back-end}
              predicates:
                - Path=/shop/**
              filters:
                - StripPrefix=1
                - Resilience=shop, forward:/fallback
            - id: rest
              uri: ${back-end}
              predicates:
                - Path=/**
              filters:
                - PrefixPath=/rest

management:
  endpoints.web.exposure.include: health, info
  health.redis.enabled: false

resilience:
  rate-limits:
    all:
      rate: 10000/h
    cart:
      rate: 1/h
    orders:
      rate: 100/h
  circuit-breakers:
    shop:
      window: 20
  http:
    rules:
      all:
        path: /**
        limits: all
      orders:
        path: /shop/orders/**, /shop/login, /shop/*/reviews
        limits: orders
    canaries:
      next:
        include: cookie:beta=1
