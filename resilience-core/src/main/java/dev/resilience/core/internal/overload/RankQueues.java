package dev.resilience.core.internal.overload;

import java.util.stream.Stream;

/**
 * Tracks, for each rank at one gate, how many impatient calls wait and whether their queue is a standing queue. A queue
 * lasts while any of its calls waits or has just been refused. The gate's lock guards this class.
 */
final class RankQueues {
    private static final class Queue {
        int waiting;
        boolean hasRefused;
        boolean standing;
        long since;
        long refusedAt;

        boolean lasts(long now) {
            return waiting > 0 || (hasRefused && now - refusedAt < SheddingGate.STANDING_NANOS);
        }
    }

    private final Queue[] queues =
            Stream.generate(Queue::new).limit(QueuedCall.RANKS).toArray(Queue[]::new);

    void join(int rank, long now) {
        current(rank, now).waiting++;
    }

    void leave(int rank) {
        queues[rank].waiting--;
    }

    void noteRefusal(int rank, long now) {
        Queue queue = current(rank, now);
        queue.hasRefused = true;
        queue.refusedAt = now;
    }

    /** Notes that the queue is long. If it has also lasted for this time, it is now a standing queue. */
    void noteLong(int rank, double standingNanos, long now) {
        queues[rank].standing |= now - queues[rank].since >= standingNanos;
    }

    /** The first rank that has a standing queue, or {@link QueuedCall#RANKS} if none has. */
    int standingRank(long now) {
        int rank = 0;
        while (rank < queues.length && !(queues[rank].standing && queues[rank].lasts(now))) {
            rank++;
        }
        return rank;
    }

    /** How many wait with a rank from the first, inclusive, to the second, exclusive. */
    int waitingBetween(int fromRank, int toRank) {
        int sum = 0;
        for (int rank = fromRank; rank < toRank; rank++) {
            sum += queues[rank].waiting;
        }
        return sum;
    }

    /** The rank's queue, which begins again if the last one has ended. */
    private Queue current(int rank, long now) {
        Queue queue = queues[rank];
        if (!queue.lasts(now)) {
            queue.since = now;
            queue.standing = false;
        }
        return queue;
    }
}
