spring:
  cloud:
    gateway:
      server:
        webflux:
          routes:
            - id: new-search
              uri: ${next}
              predicates:
                - Path=/search/**
                - Canary=new-search
            - id: search
              uri: ${stable}
              predicates:
                - Path=/search/**
            - id: reviews
              uri: ${stable}
              predicates:
                - Path=/reviews/**
              filters:
                - Resilience=reviews, forward:/fallback
            - id: adverts
              uri: ${stable}
              predicates:
                - Path=/adverts/**
              filters:
                - Resilience=adverts, forward:/fallback
            - id: dead
              uri: ${dead}
              predicates:
                - Path=/dead/**
              filters:
                - Resilience=adverts, forward:/fallback
            - id: orders
              uri: ${stable}
              predicates:
                - Path=/orders/**
              filters:
                - Resilience=orders
            - id: mine
              uri: ${stable}
              predicates:
                - Path=/mine/**
              filters:
                - Resilience=mine

resilience:
  rate-limits:
    per-key:
      rate: 2/h
      per: header:X-Key
    mine:
      rate: 1/h
      per: user
  circuit-breakers:
    reviews:
      window: 3
    orders:
      window: 3
      failure-rate: 100%
  timeouts:
    adverts:
      duration: 1s
  features:
    adverts:
      priority: P3
  shedding:
    mode: shadow
  http:
    propagate-to:
      - 127.0.0.1
    rules:
      limited:
        path: /search/limited
        limits:
          - per-key
      orders:
        path: /orders/**
        priority: P0
        timeout: 20s
    canaries:
      new-search:
        path: /search/**
        share: 20%
        per: header:X-User
        include:
          - cookie:beta=1
