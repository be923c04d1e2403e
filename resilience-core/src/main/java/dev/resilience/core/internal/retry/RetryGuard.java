package dev.resilience.core.internal.retry;

import dev.resilience.core.Event;
import dev.resilience.core.FailedResultException;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.internal.engine.CallResult;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.WriteLog;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Retries a failed call with exponential backoff and jitter, while attempts, time and the budget remain. */
public final class RetryGuard extends NamedGuard<RetrySettings> {

    private final LongAdder calls = counter("first-attempt");
    private final LongAdder retried = counter("retried");
    private final LongAdder overBudget = counter("over-budget");
    private final LongAdder unsafe = counter("unsafe");
    private final RetryBudget budget;

    private RetryGuard(GuardKind.Definition definition) {
        super(definition);
        budget = new RetryBudget(engine.time().nanos());
    }

    @Override
    protected List<Policy.Placed> policies(RetrySettings own, CallSite site) {
        boolean suspends = site.suspendsTransaction();
        return List.of(new Policy.Placed(Kind.RETRY, 0, call -> {
            calls.increment();
            return new Attempts(call, own, engine.host().repeatability(call, own.idempotent(), suspends));
        }));
    }

    private final class Attempts implements Permit {
        private final RetrySettings own;
        private final BooleanSupplier repeatable;
        private final WriteLog writes;
        private int attemptsMade = 1;
        private CallResult.@Nullable Ending lastFailure;
        private @Nullable OutcomeUnknownException unknownOutcome;

        Attempts(Call call, RetrySettings own, BooleanSupplier repeatable) {
            this.own = own;
            this.repeatable = repeatable;
            this.writes = call.recordWrites();
        }

        @Override
        public Decision release(Call call) {
            Decision next = decide(call);
            return next == DONE ? finish(call) : next;
        }

        /**
         * If an earlier attempt's write has an unknown outcome, the caller is told so unless a later attempt got an
         * answer.
         */
        private Decision finish(Call call) {
            if (unknownOutcome != null && (call.outcome() == Outcome.FAILURE || call.outcome() == Outcome.REFUSED)) {
                call.fail(unknownOutcome);
            }
            writes.close();
            return DONE;
        }

        private Decision decide(Call call) {
            if (lastFailure != null && call.outcome() == Outcome.REFUSED && !call.started()) {
                // The last failure is more useful to the caller than the refusal of its retry.
                CallState.of(call).end(lastFailure);
                return DONE;
            }
            RetrySettings settings = settings();
            Throwable cause = call.cause();
            if (cause == null
                    || call.outcome() != Outcome.FAILURE
                    || attemptsMade >= settings.attempts()
                    || !matchesRetryOn(cause)) {
                return DONE;
            }
            if (!isSafeToRepeat(call.holdsThread() && CallState.of(call).unfinishedWork() == null)) {
                unsafe.increment();
                return DONE;
            }
            long maxBackoff = settings.maxBackoff().toNanos();
            long backoff = (long) Math.min(
                    (double) maxBackoff, Math.scalb((double) settings.backoff().toNanos(), attemptsMade - 1));
            long pause = Math.max(
                    backoff - ThreadLocalRandom.current().nextLong(backoff / 2 + 1),
                    engine.host().retryAfterNanos(cause));
            if (pause > maxBackoff || call.limitWait(pause + 1) <= pause) {
                return DONE;
            }
            if (!budget.trySpend(calls.sum(), settings.budget(), engine.time().nanos())) {
                overBudget.increment();
                return DONE;
            }
            return new Wait(pause, () -> startNextAttempt(call, cause), () -> finish(call));
        }

        /** A retry that has its own {@code fail-when} repeats failed results, whichever exceptions it lists. */
        private boolean matchesRetryOn(Throwable cause) {
            return own.retryOn().isEmpty()
                    || Causes.includeAny(cause, own.retryOn())
                    || (own.failWhen() != null && cause instanceof FailedResultException);
        }

        /**
         * An attempt that still runs on some thread may yet roll back, so until it has {@code ended}, only its finished
         * writes count.
         */
        private boolean isSafeToRepeat(boolean ended) {
            boolean wrote = ended ? writes.mayHaveWritten() : writes.hasWritten();
            // A transaction that is still open belongs to the caller, and cannot be partly rolled back.
            return (own.idempotent() || !wrote)
                    && !(ended && writes.usedOpenTransaction())
                    && repeatable.getAsBoolean();
        }

        private Decision startNextAttempt(Call call, Throwable cause) {
            CompletionStage<?> earlier = CallState.of(call).unfinishedWork();
            if (Thread.currentThread().isInterrupted()
                    || (earlier != null && !earlier.toCompletableFuture().isDone())) {
                return finish(call);
            }
            if (!isSafeToRepeat(true)) {
                unsafe.increment();
                return finish(call);
            }
            attemptsMade++;
            lastFailure = CallState.of(call).ending();
            unknownOutcome =
                    unknownOutcome != null ? unknownOutcome : Causes.find(cause, OutcomeUnknownException.class);
            call.setStarted(false);
            retried.increment();
            engine.publish(Event.Type.RETRIED, key(), "attempt " + attemptsMade, cause);
            return this;
        }
    }

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.RETRY.key(), RetrySettings.class, RetryGuard::new);
        }
    }
}
