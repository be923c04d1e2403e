package dev.resilience.core.internal.overload;

/**
 * Measures how long a full window has had no answer: its silence. A hung dependency uses up the threads of blocking
 * calls, so such a flow counts as stalled and is limited. Calls that hold no thread cost little, and may be long polls.
 */
final class StallDetector {
    /** A shorter silence may be a pause of the JVM. */
    static final double MIN_NANOS = 100e6;

    /** A congested window admits few calls, so its silence must last this long to mean anything. */
    static final long LONG_NANOS = 2 * SheddingGate.STANDING_NANOS;

    /** A silence of this many latencies is unlikely to be random. */
    private static final int LATENCIES = 4;

    /** How many more threads a silent flow may take before it counts as stalled. */
    private static final int STALLED_THREADS = 32;

    private volatile long answeredAt;
    private volatile boolean mayStall;

    // When the window was first found full after the last answer, and how many calls were inside then.
    private volatile long fullSince;
    private volatile int fullAt;

    private long probedAt;

    StallDetector(long now) {
        answeredAt = now;
        fullSince = now;
        probedAt = now;
    }

    static double unusualFor(double latency) {
        return Math.max(MIN_NANOS, LATENCIES * latency);
    }

    void noteAnswer(boolean couldStall, long now) {
        // A write for every call would make the cores contend.
        if (now - answeredAt > Rank.NOISE_NANOS || fullSince - answeredAt > 0) {
            answeredAt = now;
            mayStall = couldStall;
        }
    }

    void noteFull(int inside, long now) {
        if (answeredAt - fullSince >= 0) {
            fullSince = now;
            fullAt = inside;
        }
    }

    boolean mayStall() {
        return mayStall;
    }

    boolean lastsFor(double nanos, long now) {
        return fullSince - answeredAt > 0 && now - fullSince > nanos;
    }

    boolean isStall(int working, double latency, long now) {
        return mayStall && lastsFor(unusualFor(latency), now) && working >= fullAt + STALLED_THREADS;
    }

    /** For a congested window, whose own pauses also look like silence. */
    boolean isLongStall(double latency, long now) {
        return mayStall && lastsFor(Math.max((double) LONG_NANOS, unusualFor(latency)), now);
    }

    /** Whether one more call may try the dependency. The intervals grow, because hung calls may never end. */
    boolean allowsProbe(long now) {
        boolean due = now - probedAt > Math.max(SheddingGate.STANDING_NANOS, (now - answeredAt) / LATENCIES);
        probedAt = due ? now : probedAt;
        return due;
    }
}
