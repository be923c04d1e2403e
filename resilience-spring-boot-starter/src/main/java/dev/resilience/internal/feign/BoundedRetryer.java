package dev.resilience.internal.feign;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.failures.HttpErrors;
import feign.RetryableException;
import feign.Retryer;

/** Ends Feign's own retries at the deadline, and when the service has shed the request. */
final class BoundedRetryer implements Retryer {
    private final Retryer retryer;

    BoundedRetryer(Retryer retryer) {
        this.retryer = retryer;
    }

    @Override
    public void continueOrPropagate(RetryableException error) {
        DeadlineScope deadline = CurrentCall.deadline();
        if (HttpErrors.wasShed(error)
                || (deadline != null && HttpErrors.retryAfterNanos(error) > Math.max(0, deadline.remainingNanos()))) {
            throw error;
        }
        if (deadline == null) {
            retryer.continueOrPropagate(error);
            return;
        }
        Interrupter interrupter = deadline.interruptOnExpiry();
        try (interrupter) {
            retryer.continueOrPropagate(error);
        } catch (RuntimeException e) {
            deadline.check(e);
            throw e;
        }
    }

    @Override
    public Retryer clone() {
        return new BoundedRetryer(retryer.clone());
    }
}
