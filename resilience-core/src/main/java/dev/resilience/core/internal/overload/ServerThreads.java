package dev.resilience.core.internal.overload;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The web server's threads. Nothing can wait for one in order of rank, because the server queues requests before it reads
 * them. So the last few are kept free for higher priorities, by dismissing waiters and, if that is not enough, by refusing.
 * A server that is short of CPU has a queue with few threads at work, so that queue is also timed.
 */
final class ServerThreads implements Pressure {
    /** Beyond this share of the threads, each new waiter makes the last one in a queue leave. */
    private static final double WAITERS_SHARE = 0.8;

    /** A flow that holds no more than this share of the threads is not what fills them. */
    private static final double SMALL_SHARE = 0.02;

    /** With less than this share of the threads at work, the server has no queue to time. */
    private static final double PROBED_SHARE = 0.25;

    /** P0 or P1 work that came this lately may now be in the server's queue, where it cannot be seen. */
    private static final long IMPORTANT_FOR_NANOS = 10_000_000_000L;

    private final OverloadController controller;
    private final AtomicInteger busy = new AtomicInteger();
    private final AtomicLongArray refusedAt = new AtomicLongArray(Rank.values().length);
    private volatile int limit = Integer.MAX_VALUE;
    private volatile @Nullable QueueProbe queue;
    private volatile long hadRoomAt;
    private volatile boolean full;
    private volatile long importantAt;

    ServerThreads(OverloadController controller) {
        this.controller = controller;
        importantAt = controller.now() - IMPORTANT_FOR_NANOS;
        noteRefusal(Rank.P0, importantAt);
    }

    void limitTo(int threads, Executor executor) {
        queue = new QueueProbe(executor, controller.time);
        limit = threads;
    }

    void count(int change) {
        boolean nowFull = busy.addAndGet(change) >= Rank.P1.threadShare * limit;
        if (change > 0 && nowFull != full) {
            hadRoomAt = controller.now();
            full = nowFull;
        }
        QueueProbe probe = queue;
        if (change > 0 && probe != null && (isOver(PROBED_SHARE) || probe.wasLong())) {
            probe.delay(controller.now());
        }
    }

    void noteImportantWork(long now) {
        if (now - importantAt > SheddingGate.STANDING_NANOS) { // A write for every call would make the cores contend.
            importantAt = now;
        }
    }

    /** The quick answer of a calm service. */
    boolean hasRoom() {
        QueueProbe probe = queue;
        return !isOver(WAITERS_SHARE) && (probe == null || !probe.wasLong());
    }

    private boolean isOver(double share) {
        return busy.get() > Math.min(share * limit, limit - 1);
    }

    /** Whether a call that is about to work on a thread of the server must be refused. */
    boolean refuses(Ticket ticket, Ticket.Refusal refusal, long now) {
        QueueProbe probe = queue;
        // P1 gives way to the server's queue only after refusing the lower priorities has had its time to end it.
        long lasting = ticket.rank.burstNanos + (ticket.rank.isImportant() ? Rank.P2.burstNanos : 0);
        if (probe != null && ticket.rank != Rank.P0 && probe.standsFor(lasting, now)) {
            return refusal.allows(hasImportantWork(now));
        }
        Rank rank = ticket.flow.inside() <= SMALL_SHARE * limit ? ticket.rank.orBetter(Rank.P1) : ticket.rank;
        double share = rank.threadShare - (controller.callers.hasMany(ticket.root.caller) ? SMALL_SHARE : 0);
        if (!isOver(share)
                || evict(Claim.rankOf(ticket.rank, true) + 1, now)
                || !isStanding(rank, now)
                || !refusal.allows(hasImportantWork(now))) {
            return false;
        }
        noteRefusal(rank, now);
        return true;
    }

    boolean hasImportantWork(long now) {
        return now - importantAt < IMPORTANT_FOR_NANOS;
    }

    /** Whether the server's own queue has had its time to take a burst. P0 and P1 give way only to their own crowd. */
    private boolean isStanding(Rank rank, long now) {
        return now - refusedAt.get(rank.ordinal()) < SheddingGate.STANDING_NANOS
                || (full
                        && now - hadRoomAt > rank.burstNanos
                        && (!rank.isImportant() || 2 * importantRequests() > limit));
    }

    private int importantRequests() {
        return controller.flows.stream()
                .filter(flow -> flow.history.important)
                .mapToInt(Flow::inside)
                .sum();
    }

    private void noteRefusal(Rank rank, long now) {
        for (int lower = rank.ordinal(); lower < refusedAt.length(); lower++) {
            refusedAt.set(lower, now);
        }
    }

    /** To be called after a call has begun to wait on a thread of the server. */
    void boundWaiters(long now) {
        if (isOver(WAITERS_SHARE)) {
            evict(Claim.HOLDER, now);
        }
    }

    /** Dismisses the lowest waiter, if its rank is this or worse. A short queue loses one only if no queue is long. */
    private boolean evict(int fromRank, long now) {
        boolean anyLong = controller.busyGates.stream().anyMatch(gate -> gate.waiting() > SheddingGate.KEPT_WAITERS);
        SheddingGate from = null;
        Claim last = null;
        for (SheddingGate gate : controller.busyGates) {
            Claim claim = anyLong && gate.waiting() <= SheddingGate.KEPT_WAITERS
                    ? null
                    : gate.last(fromRank, each -> mayLeave(each, now));
            if (claim != null
                    && (from == null
                            || last == null
                            || claim.rank > last.rank
                            || (claim.rank == last.rank && gate.waiting() > from.waiting()))) {
                from = gate;
                last = claim;
            }
        }
        if (from == null || last == null) {
            return false;
        }
        if (last.own.isImportant()) {
            noteRefusal(last.own, now);
        }
        from.dismiss(last, this);
        return true;
    }

    boolean wouldEvict(Claim claim, long now) {
        return isOver(WAITERS_SHARE) && mayLeave(claim, now);
    }

    private boolean mayLeave(Claim claim, long now) {
        return claim.holdsServerThread
                && claim.mayBeRefused(hasImportantWork(now))
                && (!claim.own.isImportant() || isStanding(claim.own, now));
    }

    @Override
    public String name() {
        return "the server's thread pool";
    }

    @Override
    public int capacity() {
        return limit;
    }

    @Override
    public Map<String, Integer> holdersByFlow() {
        return controller.flows.stream()
                .filter(flow -> flow.inside() > 0)
                .collect(Collectors.toMap(flow -> flow.label, Flow::inside, Integer::sum));
    }

    @Override
    public Map<String, Integer> waitersByFlow() {
        Map<String, Integer> waiters = new HashMap<>();
        controller.busyGates.forEach(
                gate -> gate.waitersByFlow().forEach((flow, each) -> waiters.merge(flow, each, Integer::sum)));
        return waiters;
    }
}
