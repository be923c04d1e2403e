package dev.resilience.core.internal.overload;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The web server's threads. Requests cannot wait for one in order of rank, because the server queues them before it
 * reads them. So the last threads are kept free for higher priorities: first by refusing calls that wait at gates, and
 * then by refusing new calls. A server that is short of CPU has a queue even with few busy threads, so its queue is
 * also timed.
 */
final class ServerThreads implements LimitedResource {
    /** When more than this share of the threads is busy, each new waiter causes the last waiter to be refused. */
    private static final double WAITERS_SHARE = 0.8;

    /** A flow that holds at most this share of the threads is not the cause of a shortage. */
    private static final double SMALL_SHARE = 0.02;

    /** With less than this share of the threads busy, the server has no queue to time. */
    private static final double PROBED_SHARE = 0.25;

    /** If P0 or P1 work arrived within this time, more may be in the server's queue, where it cannot be seen. */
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

    /** A quick check, which is true while the service is calm. */
    boolean hasRoom() {
        QueueProbe probe = queue;
        return !isOver(WAITERS_SHARE) && (probe == null || !probe.wasLong());
    }

    private boolean isOver(double share) {
        return busy.get() > Math.min(share * limit, limit - 1);
    }

    /** Whether a call that is about to work on a thread of the server must be refused. */
    boolean refuses(Ticket ticket, Sheddable sheddable, long now) {
        QueueProbe probe = queue;
        // P1 is refused only if the server's queue is still there some time after lower priorities were refused.
        long lasting = ticket.rank.burstNanos + (ticket.rank.isImportant() ? Rank.P2.burstNanos : 0);
        if (probe != null && ticket.rank != Rank.P0 && probe.standsFor(lasting, now)) {
            return sheddable.allows(hasImportantWork(now));
        }
        Rank rank = ticket.flow.inside() <= SMALL_SHARE * limit ? ticket.rank.orHigher(Rank.P1) : ticket.rank;
        double share = rank.threadShare - (controller.callers.isHeavy(ticket.root.caller) ? SMALL_SHARE : 0);
        if (!isOver(share)
                || evict(QueuedCall.rankOf(ticket.rank, true) + 1, now)
                || !isStanding(rank, now)
                || !sheddable.allows(hasImportantWork(now))) {
            return false;
        }
        noteRefusal(rank, now);
        return true;
    }

    boolean hasImportantWork(long now) {
        return now - importantAt < IMPORTANT_FOR_NANOS;
    }

    /**
     * Whether the threads have been full for longer than a burst. P0 and P1 are refused only if they hold most of them.
     */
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
            evict(QueuedCall.HOLDER, now);
        }
    }

    /** Refuses the last waiter of all gates, if it has this rank or a later one. Long queues lose their waiters first. */
    private boolean evict(int fromRank, long now) {
        boolean anyLong =
                controller.busyGates.stream().anyMatch(gate -> gate.waiting() > SheddingGate.STANDING_WAITERS);
        Candidate last = null;
        for (SheddingGate gate : controller.busyGates) {
            int length = gate.waiting();
            QueuedCall queued = anyLong && length <= SheddingGate.STANDING_WAITERS
                    ? null
                    : gate.last(fromRank, each -> mayLeave(each, now));
            if (queued != null) {
                Candidate candidate = new Candidate(gate, length, queued);
                last = last == null || Candidate.ORDER.compare(candidate, last) > 0 ? candidate : last;
            }
        }
        if (last == null) {
            return false;
        }
        if (last.queued.own.isImportant()) {
            noteRefusal(last.queued.own, now);
        }
        last.gate.dismiss(last.queued, this);
        return true;
    }

    /** The last waiter of one gate. */
    private record Candidate(SheddingGate gate, int queueLength, QueuedCall queued) {
        /** The greatest is refused: by rank, then from the longest queue, and then the newest. */
        static final Comparator<Candidate> ORDER = Comparator.<Candidate>comparingInt(each -> each.queued.rank)
                .thenComparingInt(Candidate::queueLength)
                .thenComparingLong(each -> each.queued.since);
    }

    boolean wouldEvict(QueuedCall queued, long now) {
        return isOver(WAITERS_SHARE) && mayLeave(queued, now);
    }

    private boolean mayLeave(QueuedCall queued, long now) {
        return queued.holdsServerThread
                && queued.mayBeRefused(hasImportantWork(now))
                && (!queued.own.isImportant() || isStanding(queued.own, now));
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
