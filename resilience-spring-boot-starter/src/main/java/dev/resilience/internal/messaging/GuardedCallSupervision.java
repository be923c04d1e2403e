package dev.resilience.internal.messaging;

import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.WriteLog;
import java.util.Iterator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a guarded call in a listener wait until its guards admit it. It waits outside all guards, so it holds no permit
 * meanwhile. If the call has a fallback, that is used instead of waiting.
 */
final class GuardedCallSupervision extends WaitingSupervision {
    private @Nullable RefusedException refusal;
    private boolean probe;
    private long startedAt;

    /**
     * This call's own writes. They are recorded only if the whole listener could not run again after a failed probe.
     */
    private @Nullable WriteLog ownWrites;

    GuardedCallSupervision(Delivery delivery, Call call) {
        super(delivery, call);
        begin();
    }

    private void begin() {
        probe = false;
        if (!delivery.isRepeatable() && !delivery.inTransaction()) {
            ownWrites = call.recordWrites();
            startedAt = delivery.now();
        }
    }

    @Override
    public void onProbe() {
        probe = true;
    }

    /**
     * Fallbacks are written with limits and switches in mind. Overload is temporary, so only P3 work falls back, and
     * other work waits.
     */
    @Override
    public Decision onRefusal(Policy policy) {
        refusal = (RefusedException) call.error();
        if (refusal instanceof OverloadedException shed && shed.priority() != Priority.P3) {
            return waitAfter(shed, () -> {
                call.succeed(null);
                return policy.acquire(call);
            });
        }
        return DONE;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A nested call's refusal comes after this call's code has run.
    public Decision release(Call ended) {
        WriteLog written = ownWrites;
        ownWrites = null;
        if (written != null) {
            written.close();
        }
        RefusedException ownRefusal = refusal;
        if (ownRefusal != null && call.error() == ownRefusal) {
            return delivery.waits().reasonNotToWait(ownRefusal, call) != null
                    ? end()
                    : waitAfter(ownRefusal, this::runAgain);
        }
        if (probe && call.outcome() == Outcome.FAILURE) {
            if (written != null && !written.mayHaveWritten() && canRunAgain()) {
                postponeDeadlines(delivery.now() - startedAt);
                return pause(0, null, this::runAgain);
            }
            delivery.noteFailedProbe();
        } else if (ownRefusal != null && call.outcome() == Outcome.SUCCESS) {
            delivery.waits().reset(ownRefusal);
        }
        return end();
    }

    /** A failed attempt may have used up the caller's time, or an argument that can be read only once. */
    private boolean canRunAgain() {
        DeadlineScope deadline = call.deadline();
        return (deadline == null || !deadline.isExpired())
                && Stream.of(call.arguments())
                        .noneMatch(argument -> argument instanceof AutoCloseable || argument instanceof Iterator);
    }

    @Override
    protected boolean endIfWaitedTooLong(long waitedNanos) {
        return delivery.endIfBlockingTooLong(call, waitedNanos);
    }

    @Override
    protected Decision runAgain() {
        Decision runAgain = super.runAgain();
        begin();
        return runAgain;
    }
}
