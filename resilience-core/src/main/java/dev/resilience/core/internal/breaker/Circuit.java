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
 * So a late result cannot touch a newer state, and of many threads that reach a verdict, one announces it. No timer
 * runs: an open circuit turns half-open when a call finds its time over.
 */
final class Circuit {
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

    long retryAfterNanos() {
        return current() instanceof Open open ? Math.max(1, open.remaining()) : 0;
    }

    String describe() {
        State now = current();
        return now instanceof Closed
                ? "closed"
                : now instanceof Open open && open.remaining() > 0 ? "open" : "half-open";
    }

    /** How long a circuit that is not closed must be remembered after its last change. */
    long memoryNanos() {
        return 2 * breaker.settings().openFor().toNanos();
    }

    /**
     * How much is lost by evicting this circuit. An open one is restored from the summary, so it goes before one that
     * is counting failures, and that before one that is probing.
     */
    double worth() {
        State now = current();
        if (now instanceof Closed closed) {
            CallCounts.Totals totals = closed.tally.totals();
            return (double) (totals.failed() + totals.slow());
        }
        if (time.nanos() - now.since > memoryNanos()) {
            return 0;
        }
        return now instanceof Open ? Double.MIN_VALUE : Double.MAX_VALUE;
    }

    /** When an open circuit opened. A half-open one answers as an open one whose time is just over. */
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
        return current() instanceof Closed closed ? closed.tally.totals() : new CallCounts.Totals(0, 0, 0);
    }

    void resize(WindowSize window) {
        if (current() instanceof Closed closed && !closed.tally.window().equals(window)) {
            state.compareAndSet(closed, new Closed(closed.tally.resized(window)));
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

        final void become(State next, String detail) {
            if (state.compareAndSet(this, next)) {
                breaker.announce(detail, next instanceof Open ? lastFailure : null);
            }
        }

        /** Why these calls open the circuit, or null if they do not. */
        final @Nullable String verdict(long calls, long failed, long slow, String what) {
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
        final CallCounts tally;

        Closed(CallCounts tally) {
            super(time.nanos());
            this.tally = tally;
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
            } else if (!slow && tally.isSpotless()) {
                return;
            }
            CallCounts.Totals totals = tally.add(failed, slow);
            String verdict = totals.calls() < breaker.settings().fewestCalls()
                    ? null
                    : verdict(totals.calls(), totals.failed(), totals.slow(), "calls");
            if (verdict != null) {
                become(new Open(0, time.nanos()), verdict);
            }
        }

        @Override
        public boolean spansStream() {
            return true;
        }
    }

    private final class Open extends State {
        /** How many rounds of probes in a row were judged while some still ran. */
        final int hungRounds;

        Open(int hungRounds, long since) {
            super(since);
            this.hungRounds = hungRounds;
        }

        long remaining() {
            return breaker.settings().openFor().toNanos() - (time.nanos() - since);
        }

        @Override
        @Nullable
        CircuitPermit acquire() {
            if (remaining() > 0) {
                return null;
            }
            become(new HalfOpen(hungRounds), "half-open: probing");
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
            String verdict;
            synchronized (this) {
                if (running + answered < probes) {
                    running++;
                    lastProbeAt = time.nanos();
                    return this;
                }
                // Patience doubles, so that a dependency whose healthy calls outlast open-for can still close it.
                if (time.nanos() - lastProbeAt
                        < Math.scalb((double) breaker.settings().openFor().toNanos(), hungRounds)) {
                    return null;
                }
                verdict = verdict(probes, failed + running, slow, "probes hung or");
            }
            conclude(verdict, Math.min(hungRounds + 1, 10));
            return Circuit.this.acquire();
        }

        /** A cancelled probe keeps its place while its work runs on, or more than the stated probes would run at once. */
        @Override
        public Decision release(Call call) {
            if (call.outcome() != Outcome.CANCELLED || !call.started()) {
                return CircuitPermit.super.release(call);
            }
            call.whenWorkEnds(this::abandoned);
            return Decision.DONE;
        }

        /** A business error is an answer, so it passes as a probe. A cancel or a refusal only frees the place. */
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
            String verdict;
            synchronized (this) {
                running--;
                answered++;
                slow += wasSlow ? 1 : 0;
                if (hasFailed) {
                    failed++;
                    lastFailure = cause;
                }
                verdict = verdict(probes, failed, slow, "probes");
                if (verdict == null && answered < probes) {
                    return;
                }
            }
            conclude(verdict, 0);
        }

        @Override
        public boolean isProbe() {
            return true;
        }

        private void conclude(@Nullable String verdict, int hung) {
            become(
                    verdict == null ? closed() : new Open(hung, time.nanos()),
                    verdict == null ? "closed: the probes passed" : verdict);
        }
    }
}
