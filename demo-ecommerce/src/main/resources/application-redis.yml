# Limits and switches hold across all shops on one Redis. demo-ecommerce/two-shops starts two.
resilience:
  store:
    type: redis
  rate-limits:
    orders-per-user:
      shared: true
    payment-gateway:
      shared: true
    page-loads:
      rate: 10/m              # low enough to reach by hand
      per: ip
      shared: true
  http:
    rules:
      catalog:
        path: /api/products   # a page asks for it once; a path that it polls would use the limit up
        limits: page-loads
