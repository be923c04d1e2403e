package dev.resilience.shop.checkout;

import dev.resilience.core.FeatureOffException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Expires orders while shoppers can pay. After read-only mode has stopped payment, the open orders get a new time to pay.
 * The job catches that refusal itself, because a P0 feature does not use a fallback for it.
 */
@Component
class OrderExpiryJob {
    private final OrderExpiry expiry;
    private volatile @Nullable OffsetDateTime pausedSince;

    OrderExpiryJob(OrderExpiry expiry) {
        this.expiry = expiry;
    }

    @Scheduled(fixedDelay = 1000)
    void run() {
        try {
            if (pausedSince != null) {
                expiry.renewDeadlinesAfter(pausedSince);
                pausedSince = null;
            }
            expiry.expireOverdue();
        } catch (FeatureOffException readOnly) {
            if (pausedSince == null) {
                pausedSince = OffsetDateTime.now(ZoneOffset.UTC);
            }
        }
    }
}
