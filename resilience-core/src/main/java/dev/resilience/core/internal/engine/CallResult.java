package dev.resilience.core.internal.engine;

import dev.resilience.core.FailedResultException;
import dev.resilience.core.OutcomeClassifier.Verdict;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.Outcome;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * How a call's latest attempt ended. Like {@link CallContext}, this is a superclass so that a call is one allocation.
 */
public abstract sealed class CallResult extends CallContext permits CallTiming {
    private static final Observers CLOSING = new Observers("A failed result could not be closed");

    private @Nullable Object value;

    /** Null after a success. */
    private @Nullable Ending ending;

    /**
     * Any result other than a plain success.
     *
     * @param error the exception, or the one that represents a failed result
     * @param verdict what the settings or a classifier said about the exception
     * @param returned whether the work returned a result, which the caller gets in place of the exception
     */
    public record Ending(
            Outcome outcome,
            Throwable error,
            Verdict verdict,
            boolean returned,
            @Nullable Object result) {}

    CallResult(CompiledPlan plan) {
        super(plan);
    }

    @Override
    public Outcome outcome() {
        return ending == null ? Outcome.SUCCESS : ending.outcome;
    }

    @Override
    public @Nullable Object value() {
        return value;
    }

    @Override
    public @Nullable Throwable error() {
        return ending == null || ending.returned ? null : ending.error;
    }

    @Override
    public @Nullable Throwable cause() {
        return ending == null ? null : unwrap(ending.error);
    }

    /** What the settings or a classifier said about the latest exception. */
    public Verdict verdict() {
        return ending == null ? Verdict.NO_OPINION : ending.verdict;
    }

    /** Whether this exception would be a business error if the work threw it. */
    public boolean isBusinessError(Throwable error) {
        return plan.rules.classify(error, plan.rules.verdictOn(error)) == Outcome.BUSINESS;
    }

    @Override
    public boolean isFailure(@Nullable Object result) {
        return plan.rules.classifyResult(result) == Outcome.FAILURE;
    }

    /** How the latest attempt ended, to {@linkplain #end(Ending) restore} later. Null after a success. */
    public @Nullable Ending ending() {
        return ending;
    }

    @Override
    public void succeed(@Nullable Object value) {
        this.value = value;
        this.ending = null;
    }

    /** Sets what the guarded code returned, and classifies it. */
    void returned(@Nullable Object result) {
        Throwable carried = result == null ? null : plan.engine.host().exceptionIn(result);
        Ending classified;
        if (carried != null) {
            classified = classify(carried);
        } else {
            Outcome outcome = plan.rules.classifyResult(result);
            if (outcome == Outcome.SUCCESS) {
                succeed(result);
                return;
            }
            classified = thrown(new FailedResultException(result), refusedIfCallerGaveUp(outcome), Verdict.NO_OPINION);
        }
        end(new Ending(classified.outcome, classified.error, classified.verdict, true, result));
    }

    /**
     * Closes a failed result that other work is about to replace. It may hold a connection, and no caller will see it.
     */
    void discardResult() {
        if (ending != null && ending.result instanceof AutoCloseable open) {
            try {
                open.close();
            } catch (Exception thrown) {
                CLOSING.report(thrown);
            }
        }
    }

    @Override
    public void fail(Throwable error) {
        end(classify(error));
    }

    private Ending classify(Throwable error) {
        Throwable cause = unwrap(error);
        OverloadedException shed = wrappedOverloadRefusal(cause, plan.engine.host());
        if (shed != null) {
            return thrown(shed, Outcome.REFUSED, Verdict.NO_OPINION);
        }
        Verdict verdict = plan.rules.verdictOn(cause);
        Outcome outcome = plan.rules.classify(cause, verdict);
        AttemptDeadline limit = deadline();
        // An interrupt from a deadline is a failure, not a cancellation: a breaker inside an outer timeout must learn
        // that its dependency hangs.
        if (outcome == Outcome.CANCELLED
                && !(cause instanceof CancellationException)
                && limit != null
                && limit.isExpired()) {
            outcome = Outcome.FAILURE;
        }
        return thrown(error, refusedIfCallerGaveUp(outcome), verdict);
    }

    /** Work that was stopped by a remote caller's deadline may fail in any way. That is not the dependency's fault. */
    private Outcome refusedIfCallerGaveUp(Outcome outcome) {
        AttemptDeadline limit = deadline();
        return outcome == Outcome.FAILURE && limit != null && limit.endedRemotely() ? Outcome.REFUSED : outcome;
    }

    private static Ending thrown(Throwable error, Outcome outcome, Verdict verdict) {
        return new Ending(outcome, error, verdict, false, null);
    }

    @Override
    public void end(Throwable error, Outcome outcome) {
        end(thrown(error, outcome, Verdict.NO_OPINION));
    }

    public void end(Ending how) {
        value = how.result;
        ending = how;
    }

    /**
     * Ends the call because a policy threw, for example on a negative cost. No breaker counts that, and no fallback may
     * hide it.
     */
    void abort(Throwable error) {
        end(error, error instanceof Error ? Outcome.FATAL : Outcome.BUSINESS);
    }

    /** A refusal at a pool's gate comes through the data access library, which may wrap it. */
    private static @Nullable OverloadedException wrappedOverloadRefusal(Throwable error, Host host) {
        Throwable cause = error.getCause();
        if (cause == null || !host.isWrapper(error)) {
            return null;
        }
        return cause instanceof OverloadedException shed ? shed : wrappedOverloadRefusal(cause, host);
    }

    private static Throwable unwrap(Throwable error) {
        Throwable cause =
                error instanceof CompletionException || error instanceof ExecutionException ? error.getCause() : null;
        return cause != null ? unwrap(cause) : error;
    }
}
