package dev.resilience.shop.payment;

import dev.resilience.core.RefusedException;
import org.springframework.web.client.HttpClientErrorException;

/** What became of one request to charge an order. */
enum ChargeOutcome {
    APPROVED,
    /** The gateway's final answer for the idempotency key: nothing was charged, and nothing will be. */
    DECLINED,
    /** This request charged nothing, and repeating it will not help. Another with the same key may have charged. */
    REJECTED,
    /** This request charged nothing, and may succeed later. */
    POSTPONED,
    /** The request may have charged the shopper. */
    UNKNOWN;

    static ChargeOutcome of(RuntimeException failure) {
        if (failure instanceof HttpClientErrorException reply) {
            return switch (reply.getStatusCode().value()) {
                case 408, 429 -> POSTPONED;
                default -> REJECTED;
            };
        }
        return failure instanceof RefusedException ? POSTPONED : UNKNOWN;
    }
}
