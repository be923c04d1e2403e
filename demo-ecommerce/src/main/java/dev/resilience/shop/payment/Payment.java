package dev.resilience.shop.payment;

import dev.resilience.shop.orders.OrderStatus;

/** The latest attempt to pay an order. Only a decline allows another attempt, which has a new idempotency key. */
record Payment(long orderId, String idempotencyKey, int amountCents, OrderStatus status) {}
