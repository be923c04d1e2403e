package dev.resilience.core.internal.overload;

import java.util.Arrays;

/** How one feature's calls ended, by the tenth of a second in which they were sent. */
final class Results {
    enum End {
        IN_TIME,
        LOST,
        SHED
    }

    private static final int SLOTS = 6000;

    private final long[] sent = new long[SLOTS];
    private final long[] inTime = new long[SLOTS];
    private final long[] shed = new long[SLOTS];
    private final double[] slowestRefusal = new double[SLOTS];
    private float[] answers = new float[1024];
    private int size;

    void sent(double at) {
        sent[slot(at)]++;
    }

    void add(double sentAt, double now, End end) {
        int slot = slot(sentAt);
        if (end == End.SHED) {
            shed[slot]++;
            slowestRefusal[slot] = Math.max(slowestRefusal[slot], now - sentAt);
            return;
        }
        inTime[slot] += end == End.IN_TIME ? 1 : 0;
        answers = size == answers.length ? Arrays.copyOf(answers, 2 * size) : answers;
        answers[size++] = (float) sentAt;
        answers[size++] = (float) (now - sentAt);
    }

    long inTime(double from, double to) {
        return sum(inTime, from, to);
    }

    long shed(double from, double to) {
        return sum(shed, from, to);
    }

    /** The percentage of requests that were answered before their client hung up. */
    double success(double from, double to) {
        return 100.0 * inTime(from, to) / sum(sent, from, to);
    }

    double slowestRefusal(double from, double to) {
        return Arrays.stream(slowestRefusal, slot(from), slot(to)).max().orElseThrow();
    }

    double p99(double from, double to) {
        float[] latencies = new float[size / 2];
        int count = 0;
        for (int i = 0; i < size; i += 2) {
            if (answers[i] >= from && answers[i] < to) {
                latencies[count++] = answers[i + 1];
            }
        }
        Arrays.sort(latencies, 0, count);
        return latencies[(int) (count * 0.99)];
    }

    private static long sum(long[] counts, double from, double to) {
        return Arrays.stream(counts, slot(from), slot(to)).sum();
    }

    private static int slot(double time) {
        return (int) (time * 10 + 1e-6);
    }
}
