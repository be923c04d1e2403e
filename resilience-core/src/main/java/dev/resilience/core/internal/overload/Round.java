package dev.resilience.core.internal.overload;

/**
 * Some calls of one flow. While they end, their totals are packed in one long, so that each adds to them in one step.
 *
 * @param latency their mean, in nanoseconds
 * @param quickest the lowest latency
 * @param sawFailure whether any has failed late
 */
record Round(int calls, double latency, boolean mostlyLate, double quickest, boolean sawFailure, long start) {
    // From the low end: 14 bits of calls, 14 of late calls, and 36 of time in units of 2^14 ns.
    private static final int COUNT_BITS = 14;
    private static final int COUNT_MASK = (1 << COUNT_BITS) - 1;
    private static final int TIME_UNIT_BITS = 14;

    /** A round ends at this many calls, well before a field overflows. */
    static final int MAX_CALLS = 1 << (COUNT_BITS - 2);

    private static final double MAX_LATENCY_NANOS = 120e9;

    /** What one call adds to the totals. */
    static long pack(double latency, boolean late) {
        long units = (long) Math.min(latency, MAX_LATENCY_NANOS) >> TIME_UNIT_BITS;
        return (units << (2 * COUNT_BITS)) | (late ? 1L << COUNT_BITS : 0) | 1;
    }

    static int callsIn(long totals) {
        return (int) (totals & COUNT_MASK);
    }

    static Round of(long totals, double quickest, boolean sawFailure, long start) {
        int calls = callsIn(totals);
        double latency = (double) ((totals >>> (2 * COUNT_BITS)) << TIME_UNIT_BITS) / calls;
        return new Round(calls, latency, 2 * callsIn(totals >> COUNT_BITS) > calls, quickest, sawFailure, start);
    }
}
