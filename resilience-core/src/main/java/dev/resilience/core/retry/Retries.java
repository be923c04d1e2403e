package dev.resilience.core.retry;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Site;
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
    private final Budget budget;

    public Retries(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.RETRY, name, SCHEMA, stated);
        budget = new Budget(engine.time().nanos());
    }

    @Override
    public List<Policy.Placed> bind(RetrySettings own, Site site) {
        return List.of(new Policy.Placed(kind(), 0, call -> {
            calls.increment();
            // A second attempt would run in a transaction that the first may have spoiled.
            return engine.host().inTransaction() ? Decision.PASS : new Attempts(call, own.retryOn());
        }));
    }

    private final class Attempts implements Permit {
        private final List<Class<? extends Throwable>> retryOn;
        private int made = 1;
        private @Nullable Throwable lastFailure;
        private volatile boolean committed;
        private volatile @Nullable Runnable outer;

        Attempts(Call call, List<Class<? extends Throwable>> retryOn) {
            this.retryOn = retryOn;
            outer = call.onCommit(this::noteCommit);
        }

        private void noteCommit() {
            committed = true;
            Runnable around = outer;
            if (around != null) {
                around.run();
            }
        }

        @Override
        public Decision release(Call call) {
            Decision next = judge(call);
            if (next == DONE && call.runningOn() == null) {
                outer = null; // Or a task that keeps starting its successor would chain them all.
            }
            return next;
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
                    || committed
                    || made >= settings.attempts()
                    || !(retryOn.isEmpty() || retryOn.stream().anyMatch(type -> type.isInstance(cause)))) {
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
            return new Wait(pause, () -> again(call, cause), () -> DONE);
        }

        private Decision again(Call call, Throwable cause) {
            CompletionStage<?> earlier = call.runningOn();
            if (Thread.currentThread().isInterrupted()
                    || (earlier != null && !earlier.toCompletableFuture().isDone())
                    || committed) {
                return DONE;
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
