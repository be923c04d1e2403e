package dev.resilience.core.internal.breaker;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One key's state machine. The permit that a call gets is the state object itself, and a state can only replace itself.
 * So a late result cannot touch a newer state, and if many threads decide on a transition, only one publishes it. There
 * is no timer: an open circuit becomes half-open when a call finds that {@code open-for} has passed.
 */
final class Circuit {
    /** Bounds the wait for probes that hang at 1,024 times {@code open-for}. */
    private static final int MAX_HUNG_ROUNDS = 10;

    private final CircuitBreakerGuard breaker;
    private final TimeSource time;
    private final AtomicReference<State> state;

    Circuit(CircuitBreakerGuard breaker, TimeSource time) {
        this.breaker = breaker;
        this.time = time;
        this.state = new AtomicReference<>(closed());
    }

    /** A circuit that opened at that time. */
    Circuit(CircuitBreakerGuard breaker, TimeSource time, long openSince) {
        this.breaker = breaker;
        this.time = time;
        this.state = new AtomicReference<>(new Open(0, openSince));
    }

    /** A permit, or null for a refusal. */
    @Nullable
    CircuitPermit acquire() {
        return current().acquire();
    }

    boolean isOpen() {
        return current() instanceof Open;
    }

    /** For how much longer it stays open after that time, or 0. */
    long openNanosAfter(long now) {
        return current() instanceof Open open ? Math.max(0, open.remainingAt(now)) : 0;
    }

    String describe() {
        State now = current();
        return now instanceof Closed
                ? "closed"
                : now instanceof Open open && open.remaining() > 0 ? "open" : "half-open";
    }

    /** How long a circuit that is not closed must be remembered after its last change. */
    long retentionNanos() {
        return 2 * breaker.settings().openFor().toNanos();
    }

    /**
     * How much is lost by evicting this circuit. An open one is restored from the summary, so it is evicted first. Next
     * comes one that is counting failures, and last one that is probing.
     */
    double retentionScore() {
        State now = current();
        if (now instanceof Closed closed) {
            CallCounts.Totals totals = closed.counts.totals();
            return (double) (totals.failed() + totals.slow());
        }
        if (time.nanos() - now.since > retentionNanos()) {
            return 0;
        }
        return now instanceof Open ? Double.MIN_VALUE : Double.MAX_VALUE;
    }

    /** When an open circuit opened. A half-open one is treated as if its {@code open-for} had just passed. */
    OptionalLong openSince() {
        State now = current();
        if (now instanceof Closed) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(
                now instanceof Open
                        ? now.since
                        : now.since - breaker.settings().openFor().toNanos());
    }

    CallCounts.Totals totals() {
        return current() instanceof Closed closed ? closed.counts.totals() : new CallCounts.Totals(0, 0, 0);
    }

    void resize(WindowSize window) {
        if (current() instanceof Closed closed && !closed.counts.window().equals(window)) {
            state.compareAndSet(closed, new Closed(closed.counts.resized(window)));
        }
    }

    private State current() {
        return Objects.requireNonNull(state.get());
    }

    private Closed closed() {
        return new Closed(new CallCounts(breaker.settings().window(), time));
    }

    private abstract class State {
        final long since;
        volatile @Nullable Throwable lastFailure;

        State(long since) {
            this.since = since;
        }

        abstract @Nullable CircuitPermit acquire();

        final void transitionTo(State next, String detail) {
            if (state.compareAndSet(this, next)) {
                breaker.publishStateChange(detail, next instanceof Open ? lastFailure : null);
            }
        }

        /** Why these calls open the circuit, or null if they do not. */
        final @Nullable String reasonToOpen(long calls, long failed, long slow, String what) {
            BreakerSettings settings = breaker.settings();
            if (settings.failureRate().isReachedBy(failed, calls)) {
                Throwable last = lastFailure;
                return "open: " + failed + " of " + calls + " " + what + " failed"
                        + (last == null
                                ? ""
                                : ", the last with " + last.getClass().getName());
            }
            return settings.slowCallRate().isReachedBy(slow, calls)
                    ? "open: " + slow + " of " + calls + " " + what + " were slow"
                    : null;
        }
    }

    private final class Closed extends State implements CircuitPermit {
        final CallCounts counts;

        Closed(CallCounts counts) {
            super(time.nanos());
            this.counts = counts;
        }

        @Override
        CircuitPermit acquire() {
            return this;
        }

        @Override
        public void record(Outcome outcome, long nanos, @Nullable Throwable cause) {
            boolean failed = outcome == Outcome.FAILURE;
            if (!(failed || outcome == Outcome.SUCCESS)) {
                breaker.countIgnored();
                return;
            }
            boolean slow = breaker.count(nanos, failed);
            if (failed) {
                lastFailure = cause;
            } else if (!slow && counts.isFullOfSuccesses()) {
                return;
            }
            CallCounts.Totals totals = counts.add(failed, slow);
            String reasonToOpen = totals.calls() < breaker.settings().effectiveMinimumCalls()
                    ? null
                    : reasonToOpen(totals.calls(), totals.failed(), totals.slow(), "calls");
            if (reasonToOpen != null) {
                transitionTo(new Open(0, time.nanos()), reasonToOpen);
            }
        }

        @Override
        public boolean spansStream() {
            return true;
        }
    }

    private final class Open extends State {
        /** How many rounds of probes in a row were ended while some probes were still running. */
        final int hungRounds;

        Open(int hungRounds, long since) {
            super(since);
            this.hungRounds = hungRounds;
        }

        long remaining() {
            return remainingAt(time.nanos());
        }

        long remainingAt(long now) {
            return breaker.settings().openFor().toNanos() - Math.max(0, now - since);
        }

        @Override
        @Nullable
        CircuitPermit acquire() {
            if (remaining() > 0) {
                return null;
            }
            transitionTo(new HalfOpen(hungRounds), "half-open: probing");
            return Circuit.this.acquire();
        }
    }

    private final class HalfOpen extends State implements CircuitPermit {
        private final int probes = breaker.settings().probes();
        private final int hungRounds;
        private int running;
        private int answered;
        private int failed;
        private int slow;
        private long lastProbeAt;

        HalfOpen(int hungRounds) {
            super(time.nanos());
            this.hungRounds = hungRounds;
        }

        @Override
        @Nullable
        CircuitPermit acquire() {
            String reasonToOpen;
            synchronized (this) {
                if (running + answered < probes) {
                    running++;
                    lastProbeAt = time.nanos();
                    return this;
                }
                // The wait for probes doubles in each round, so that the circuit can still close if healthy calls take
                // longer than open-for.
                if (time.nanos() - lastProbeAt
                        < Math.scalb((double) breaker.settings().openFor().toNanos(), hungRounds)) {
                    return null;
                }
                reasonToOpen = reasonToOpen(probes, failed + running, slow, "probes hung or");
            }
            conclude(reasonToOpen, Math.min(hungRounds + 1, MAX_HUNG_ROUNDS));
            return Circuit.this.acquire();
        }

        /** A cancelled probe counts as running until its work ends, or more probes than allowed would run at once. */
        @Override
        public Decision release(Call call) {
            if (call.outcome() != Outcome.CANCELLED || !call.started()) {
                return CircuitPermit.super.release(call);
            }
            call.whenWorkEnds(this::abandoned);
            return Decision.DONE;
        }

        /**
         * A business error shows that the dependency answers, so the probe passes. A cancellation or a refusal only
         * makes room for another probe.
         */
        @Override
        public void record(Outcome outcome, long nanos, @Nullable Throwable cause) {
            boolean hasFailed = outcome == Outcome.FAILURE;
            if (!(hasFailed || outcome == Outcome.SUCCESS || outcome == Outcome.BUSINESS)) {
                breaker.countIgnored();
                synchronized (this) {
                    running--;
                }
                return;
            }
            boolean wasSlow = breaker.count(nanos, hasFailed);
            String reasonToOpen;
            synchronized (this) {
                running--;
                answered++;
                slow += wasSlow ? 1 : 0;
                if (hasFailed) {
                    failed++;
                    lastFailure = cause;
                }
                reasonToOpen = reasonToOpen(probes, failed, slow, "probes");
                if (reasonToOpen == null && answered < probes) {
                    return;
                }
            }
            conclude(reasonToOpen, 0);
        }

        @Override
        public boolean isProbe() {
            return true;
        }

        private void conclude(@Nullable String reasonToOpen, int hung) {
            transitionTo(
                    reasonToOpen == null ? closed() : new Open(hung, time.nanos()),
                    reasonToOpen == null ? "closed: the probes passed" : reasonToOpen);
        }
    }
}
