# Limits and switches hold across all shops on one Redis. demo-ecommerce/two-shops starts two.
resilience:
  store:
    type: redis
  rate-limits:
    orders-per-user:
      shared: true
    payment-gateway:
      shared: true
    product-pages:
      rate: 10/m              # low enough to reach by hand
      per: ip
      shared: true
  http:
    rules:
      product-pages:
        path: /api/products/*/page
        limits: product-pages
