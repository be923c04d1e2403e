package dev.resilience.shop.payment;

/** An order has at most one payment, whose idempotency key never changes. */
record Payment(long orderId, String idempotencyKey, int amountCents, Status status) {
    enum Status {
        PENDING,
        PAID
    }
}
