package dev.resilience.internal.httpclient;

import java.util.concurrent.TimeUnit;

/**
 * Tracks how often a peer has recently shed one kind of request, and derives the share that is worth sending.
 * Thread-safe.
 *
 * <p>This is the adaptive throttling of Google's <i>Site Reliability Engineering</i>, chapter "Handling Overload": send
 * a request with probability {@code (K * accepts + probes) / requests}, where requests include those refused here. The
 * counts decay exponentially. A request counts as accepted from when it is sent until a shed reply says otherwise, so
 * slow replies are not mistaken for refusals.
 *
 * <p>A peer sheds its heaviest caller first, and that must not stop the others. So, as in Stochastic Fair Blue, a
 * caller is counted in one cell of each of several rows, and gets the share of its best cell. One caller's flood fills
 * only its own cells, a flood from many callers fills them all, and the memory is fixed.
 *
 * <p>Everything is sent while the peer accepts at least half. Probes come to about 8 a second for one caller, and up to
 * about 16 times that for many. About one pair of callers in 4,096 shares all its cells.
 */
final class ShedHistory {
    /** The book's K. Nothing is refused while the peer accepts half, and the peer is offered twice what it accepts. */
    private static final double SENT_PER_ACCEPT = 2;

    /** The time constant of the counts. It is short, so that the share follows a peer that partly recovers. */
    private static final double MEMORY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /**
     * The requests that are sent in each time constant even if all are shed. At 8 a second, a second with no probe is
     * very unlikely.
     */
    private static final double PROBES = 4;

    /** After this long with no shed reply, the probes have shown that the peer has recovered. */
    private static final long RECOVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** With 3 rows of 16 cells, one caller in 4,096 shares all its cells with a given other one. */
    private static final int ROWS = 3;

    private static final int CELL_BITS = 4;

    /** 2^64 divided by the golden ratio, which spreads similar hash codes over the high bits. */
    private static final long SPREAD = 0x9E3779B97F4A7C15L;

    private final Cell[] cells = new Cell[ROWS << CELL_BITS];

    ShedHistory(long now) {
        for (int i = 0; i < cells.length; i++) {
            cells[i] = new Cell(now);
        }
    }

    /** Counts a request, and returns whether to send it. {@code random} is uniform between 0 and 1. */
    synchronized boolean admit(int caller, long now, double random) {
        boolean send = false;
        for (int row = 0; row < ROWS; row++) {
            send |= random < cell(caller, row, now).share(now);
        }
        for (int row = 0; row < ROWS; row++) {
            Cell cell = cell(caller, row, now);
            cell.requests++;
            cell.sent += send ? 1 : 0;
        }
        return send;
    }

    /** Counts the shed reply to a request that {@link #admit} let through. */
    synchronized void noteShed(int caller, long now) {
        for (int row = 0; row < ROWS; row++) {
            Cell cell = cell(caller, row, now);
            cell.shed++;
            cell.shedAt = now;
        }
    }

    private Cell cell(int caller, int row, long now) {
        int column = (int) (Long.rotateLeft(caller * SPREAD, row * CELL_BITS) >>> (Long.SIZE - CELL_BITS));
        Cell cell = cells[(row << CELL_BITS) + column];
        cell.decay(now);
        return cell;
    }

    private static final class Cell {
        double requests;
        double sent;
        double shed;
        long shedAt;
        long decayedAt;

        Cell(long now) {
            decayedAt = now;
            shedAt = now - RECOVERY_NANOS;
        }

        void decay(long now) {
            if (now - decayedAt > 0) { // Another thread may have brought a later reading of the clock.
                double kept = Math.exp((decayedAt - now) / MEMORY_NANOS);
                sent *= kept;
                shed *= kept;
                // After a recovery our own refusals are forgotten, or one more shed reply would bring them back.
                requests = hasRecovered(now) ? sent : requests * kept;
                decayedAt = now;
            }
        }

        boolean hasRecovered(long now) {
            return now - shedAt >= RECOVERY_NANOS;
        }

        /** The probability of sending. It may be above 1. */
        double share(long now) {
            return hasRecovered(now) ? 1 : (SENT_PER_ACCEPT * Math.max(0, sent - shed) + PROBES) / (requests + 1);
        }
    }
}
