resilience:
  rate-limits:
    per-ip:
      rate: 2/h
      per: ip
    per-user:
      rate: 1/h
      per: user
    per-key:
      rate: 1/h
      per: header:X-Key
    per-tenant:
      rate: 1/h
      per: tenant
      tiers:
        gold: 3/h
    trial:
      rate: 1/h
      mode: shadow
  tenants:
    - id: acme
      tier: gold
    - id: trial.co
      priority: P2
  http:
    tenant: header:X-Tenant
    trusted-proxies:
      - 127.0.0.0/8
    trusted-peers:
      - 127.0.0.1
    deny:
      - ip:203.0.113.0/24
      - user:spammer
      - tenant:gone
    allow:
      - ip:192.0.2.7
      - user:vip
    rules:
      by-address:
        path:
          - /ip/**
          - /layered
        limits:
          - per-ip
      also-by-address:
        path: /ip/a
        limits: per-ip
      by-user:
        path: /user, /layered
        limits: per-user
      by-tenant:
        path: /tenant
        limits: per-tenant
      by-key:
        path: /key
        limits: per-key
      writes:
        path: /post
        methods: post
        limits: per-ip
        priority: P0
      reads:
        path: /async
        methods: GET
        limits: per-ip
      shadow:
        path: /shadow
        limits: trial
      timed:
        path: /timed/**
        timeout: 800ms
      patient:
        path: /timed/long/*
        timeout: 20s
    canaries:
      search:
        path: /canary
        include:
          - header:X-Region=eu
          - cookie:beta=1
