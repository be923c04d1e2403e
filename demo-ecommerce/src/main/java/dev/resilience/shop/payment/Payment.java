package dev.resilience.shop.payment;

import dev.resilience.shop.orders.OrderStatus;

/** The latest attempt to pay an order. Another, with a new idempotency key, can begin only if this one charged nothing. */
record Payment(long orderId, String idempotencyKey, int amountCents, OrderStatus status) {}
