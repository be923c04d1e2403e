package dev.resilience.core.retry;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Causes;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Repeatability;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.Writes;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Answers a failure with a pause and "again", while attempts, time and the budget last. */
public final class Retries extends NamedPolicy<RetrySettings> {
    private static final Schema<RetrySettings> SCHEMA = new Schema<>(RetrySettings.class);

    private final LongAdder calls = counter("first-attempt");
    private final LongAdder retried = counter("retried");
    private final LongAdder overBudget = counter("over-budget");
    private final LongAdder unsafe = counter("unsafe");
    private final Budget budget;

    public Retries(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.RETRY, name, SCHEMA, stated);
        budget = new Budget(engine.time().nanos());
    }

    @Override
    public List<Policy.Placed> bind(RetrySettings own, Site site) {
        boolean suspends = site.suspendsTransaction();
        return List.of(new Policy.Placed(kind(), 0, call -> {
            calls.increment();
            return new Attempts(call, own, engine.host().repeatability(call, own.idempotent(), suspends));
        }));
    }

    private final class Attempts implements Permit {
        private final RetrySettings own;
        private final Repeatability surroundings;
        private final Writes writes;
        private int made = 1;
        private @Nullable Throwable lastFailure;

        Attempts(Call call, RetrySettings own, Repeatability surroundings) {
            this.own = own;
            this.surroundings = surroundings;
            this.writes = call.recordWrites();
        }

        @Override
        public Decision release(Call call) {
            Decision next = judge(call);
            return next == DONE ? finish() : next;
        }

        private Decision finish() {
            writes.close();
            return DONE;
        }

        private Decision judge(Call call) {
            if (lastFailure != null && call.outcome() == Outcome.REFUSED && !call.started()) {
                call.fail(lastFailure); // What went wrong tells the caller more than that its retry was refused.
                return DONE;
            }
            RetrySettings settings = settings();
            Throwable cause = call.cause();
            if (cause == null
                    || call.outcome() != Outcome.FAILURE
                    || made >= settings.attempts()
                    || !(own.retryOn().isEmpty() || Causes.includeAny(cause, own.retryOn()))) {
                return DONE;
            }
            if (!isSafeToRepeat(call.holdsThread() && call.runningOn() == null)) {
                unsafe.increment();
                return DONE;
            }
            long longest = settings.maxBackoff().toNanos();
            long full = (long) Math.min(
                    (double) longest, Math.scalb((double) settings.backoff().toNanos(), made - 1));
            long pause = Math.max(
                    full - ThreadLocalRandom.current().nextLong(full / 2 + 1),
                    engine.host().retryAfterNanos(cause));
            if (pause > longest || call.limitWait(pause + 1) <= pause) {
                return DONE;
            }
            if (!budget.spend(calls.sum(), settings.budget(), engine.time().nanos())) {
                overBudget.increment();
                return DONE;
            }
            return new Wait(pause, () -> again(call, cause), this::finish);
        }

        /** Until the attempt has ended on all threads, it may still roll back, so only what is certain counts. */
        private boolean isSafeToRepeat(boolean ended) {
            boolean wrote = ended ? writes.mayHaveWritten() : writes.hasWritten();
            // A transaction that the attempt used and did not end is its caller's, and cannot be taken back in part.
            return (own.idempotent() || !wrote) && !(ended && writes.usedOpenTransaction()) && surroundings.holds();
        }

        private Decision again(Call call, Throwable cause) {
            CompletionStage<?> earlier = call.runningOn();
            if (Thread.currentThread().isInterrupted()
                    || (earlier != null && !earlier.toCompletableFuture().isDone())) {
                return finish();
            }
            if (!isSafeToRepeat(true)) {
                unsafe.increment();
                return finish();
            }
            made++;
            lastFailure = call.error();
            call.setStarted(false);
            retried.increment();
            engine.publish(Event.Type.RETRIED, key(), "attempt " + made, cause);
            return this;
        }
    }
}
