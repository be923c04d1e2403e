package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.gate.Gate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A gate that serves {@link QueuedCall}s in their order, and refuses them only when waiting cannot help. */
abstract class SheddingGate extends Gate<QueuedCall> implements LimitedResource {
    /** A long queue becomes a standing queue after this time. Bursts drain sooner, and clients begin to hang up later. */
    static final long STANDING_NANOS = 1_000_000_000;

    /** Where permits are held for a long time, random arrivals alone make queues that last for many hold times. */
    private static final int STANDING_HOLDS = 20;

    /** A standing queue keeps this many waiters: enough to keep the resource busy, and few enough to serve soon. */
    static final int STANDING_WAITERS = 16;

    /** A small resource keeps fewer: this many for each permit. */
    private static final int STANDING_WAITERS_PER_PERMIT = 3;

    /** The longest wait in a standing queue, as a share of {@link #standingNanos}. It leaves most of a client's timeout. */
    static final double STANDING_WAIT_SHARE = 0.2;

    /** Bounds the memory of one gate, and the time to search its queue. */
    private static final int MAX_WAITERS = 1000;

    /** More waiters than this are kept only if the queue moves fast enough to serve them before it becomes standing. */
    private static final int CHEAP_WAITERS = 128;

    /** A queue's speed is known after this share of {@link #standingNanos}. */
    private static final double SPEED_KNOWN_AFTER = 0.1;

    /** Patient calls get one permit out of turn in this time, but no more than one permit in {@link #TRICKLE_SHARE}. */
    private static final long TRICKLE_NANOS = 250_000_000;

    private static final int TRICKLE_SHARE = 20;

    /** How often a gate checks its waiters, even if no call arrives or leaves. */
    private static final long TICK_NANOS = 25_000_000;

    protected final OverloadController controller;
    private final RankQueues queues = new RankQueues();
    private int patientWaiters;
    private long lastTrickleAt;

    // Since the queue was last empty. The time is counted in ticks, so that it leaves out a pause of the JVM.
    private long queueNanos;
    private long joined;
    private long served;

    private Runnable cancelTick = () -> {};

    SheddingGate(OverloadController controller, int limit) {
        super(limit);
        this.controller = controller;
    }

    abstract FlowShare shareOf(@Nullable Ticket ticket);

    /** How long a permit is usually held. */
    protected abstract double holdNanos();

    /** How long random queues last here, relative to a resource with two permits. */
    protected double burstFactor() {
        return 1;
    }

    /** Whether the limit is about to rise, so that the queue will move faster than before. */
    protected boolean isGrowing(long now) {
        return false;
    }

    /** Whether P0 or P1 work has recently waited for this resource. */
    protected abstract boolean delaysImportantWork(long now);

    /** Runs on the timer's thread, while there are waiters. */
    protected abstract void tick(long now);

    /** How long a long queue must last at this gate to be a standing queue. */
    final double standingNanos() {
        return Math.max(STANDING_NANOS, STANDING_HOLDS * holdNanos() * burstFactor());
    }

    protected double maxStandingWaitNanos() {
        return STANDING_WAIT_SHARE * standingNanos();
    }

    /** How many impatient calls of this priority or a higher one wait. */
    final synchronized int waitingAtOrAbove(Rank rank) {
        return queues.waitingBetween(0, QueuedCall.rankOf(rank, true) + 1);
    }

    @Override
    protected final QueuedCall next() {
        long now = controller.now();
        QueuedCall first = waiters.first();
        if (patientWaiters > 0
                && first.rank != QueuedCall.HOLDER
                && now - lastTrickleAt > Math.max(TRICKLE_NANOS, TRICKLE_SHARE * holdNanos() / limit())) {
            QueuedCall starved = waiters.stream()
                    .filter(queued -> !queued.isImpatient())
                    .min(Comparator.<QueuedCall>comparingLong(queued -> queued.share.lastTrickle)
                            .thenComparingLong(QueuedCall::arrival))
                    .orElse(first);
            starved.share.lastTrickle = starved.arrival(); // Flows take turns.
            return starved;
        }
        QueuedCall best = first;
        boolean standing = first.rank >= queues.standingRank(now);
        Iterator<QueuedCall> others = waiters.iterator();
        for (int seen = 0; seen < MAX_WAITERS && others.hasNext(); seen++) {
            QueuedCall other = others.next();
            if (other.rank != first.rank) {
                break;
            }
            if (other.precedes(best, demand(), standing)) {
                best = other;
            }
        }
        return best;
    }

    /** The waiter that would be served last, among those of this rank or a later one that pass the test. */
    final synchronized @Nullable QueuedCall last(int fromRank, Predicate<QueuedCall> test) {
        QueuedCall last = null;
        for (QueuedCall queued : waiters.descendingSet()) {
            if (queued.rank < (last == null ? fromRank : last.rank)) {
                break;
            }
            if (test.test(queued) && (last == null || last.precedes(queued, demand(), true))) {
                last = queued;
            }
        }
        return last;
    }

    /** Refuses a waiter because a resource is full, which may be another resource than this one. */
    final void dismiss(QueuedCall queued, LimitedResource cause) {
        update(() -> refuse(queued, cause, controller.now()));
    }

    private void refuse(QueuedCall queued, LimitedResource cause, long now) {
        if (waiters.contains(queued)) {
            queued.dismissedFor = cause;
            noteRefusal(queued, now);
            dismiss(queued);
        }
    }

    private void noteRefusal(QueuedCall queued, long now) {
        queues.noteRefusal(queued.rank, now);
        noteLongQueue(queued, now);
    }

    /** Only a long queue can become standing, because a short wait costs a caller less than a refusal. */
    private void noteLongQueue(QueuedCall queued, long now) {
        if (queued.isImpatient()) {
            queues.noteLong(queued.rank, standingNanos(), now);
        }
    }

    /**
     * If this call would be refused as soon as it joined, counts it as refused and returns the resource that is full.
     * Otherwise returns null.
     */
    final synchronized @Nullable LimitedResource refuseBeforeJoining(QueuedCall queued) {
        long now = queued.since;
        int standing = queues.standingRank(now);
        LimitedResource cause;
        if ((queued.rank >= standing && waitingFrom(standing) >= maxStandingWaiters()) || isTooLong(now)) {
            cause = this;
        } else if (waiting() > STANDING_WAITERS && controller.threads.wouldEvict(queued, now)) {
            cause = controller.threads;
        } else {
            return null;
        }
        QueuedCall last = last(queued.rank, refusable(now));
        if (last != null && (last.rank > queued.rank || queued.precedes(last, demand(), true))) {
            return null; // That waiter would be refused in its place.
        }
        joined++;
        noteRefusal(queued, now);
        return cause;
    }

    /** Whether the last impatient call would still be waiting when the queue becomes standing, and be refused then. */
    private boolean isTooLong(long now) {
        int impatient = waiting() - patientWaiters;
        if (impatient <= CHEAP_WAITERS) {
            return false;
        }
        double standingNanos = standingNanos();
        return queueNanos >= SPEED_KNOWN_AFTER * standingNanos
                && (double) impatient * queueNanos > served * standingNanos
                && !isGrowing(now);
    }

    /** The arrivals since the queue began, less those that this rate would have brought. The rate is per nanosecond. */
    final double arrivalsBeyond(double rate) {
        if (waiting() == 0) {
            return 0;
        }
        synchronized (this) {
            return joined - rate * (queueNanos + TICK_NANOS);
        }
    }

    private long demand() {
        return (long) inside() + waiting();
    }

    private int waitingFrom(int rank) {
        return queues.waitingBetween(rank, QueuedCall.RANKS);
    }

    private long maxStandingWaiters() {
        return Math.min(STANDING_WAITERS, STANDING_WAITERS_PER_PERMIT * (long) limit());
    }

    private Predicate<QueuedCall> refusable(long now) {
        boolean important = delaysImportantWork(now);
        return queued -> queued.mayBeRefused(important);
    }

    /** If the queue is now too long, refuses its last waiter, who may be the newcomer. */
    @Override
    protected final void afterJoin(QueuedCall queued) {
        long now = queued.since;
        int standing = queues.standingRank(now);
        QueuedCall last = null;
        if (queued.rank >= standing && waitingFrom(standing) > maxStandingWaiters()) {
            last = last(standing, refusable(now));
        } else if (waiters.size() > MAX_WAITERS && queued.sheddable != Sheddable.NEVER) {
            last = last(0, refusable(now));
            if (last == null && queued.sheddable == Sheddable.WHEN_QUEUE_IS_FULL) {
                last = queued;
            }
        } else if (queued.isImpatient() && isTooLong(now)) {
            last = last(0, refusable(now));
        }
        if (last != null) {
            refuse(last, this, now);
        }
    }

    /** Refuses the oldest waiters of a standing queue, so that calls are served while their clients still wait. */
    private void expire(long now) {
        double longWait = standingNanos() / 2;
        waiters.stream().filter(queued -> now - queued.since > longWait).forEach(queued -> noteLongQueue(queued, now));
        int standing = queues.standingRank(now);
        // If one flow causes the queue, other flows of its rank are served first, and may wait as long as in any queue.
        boolean byOneFlow =
                waiters.stream().anyMatch(queued -> queued.rank == standing && queued.share.dominates(demand()));
        waiters.stream()
                .filter(queued -> queued.rank >= standing)
                .filter(queued -> {
                    boolean otherFlow = byOneFlow && queued.rank == standing && !queued.share.dominates(demand());
                    return now - queued.since > (otherFlow ? longWait : maxStandingWaitNanos());
                })
                .filter(refusable(now))
                .toList()
                .forEach(queued -> refuse(queued, this, now));
    }

    @Override
    protected void onJoin(QueuedCall queued) {
        queued.share.waiting++;
        if (queued.isImpatient()) {
            queues.join(queued.rank, queued.since);
        } else if (patientWaiters++ == 0) {
            lastTrickleAt = queued.since;
        }
        if (waiting() == 1) {
            queueNanos = 0;
            joined = 0;
            served = 0;
            controller.busyGates.add(this);
            scheduleTick();
        }
        joined++;
    }

    @Override
    protected void onLeave(QueuedCall queued, boolean admitted) {
        queued.share.waiting--;
        if (admitted) {
            served++;
        }
        if (queued.isImpatient()) {
            queues.leave(queued.rank);
        } else {
            patientWaiters--;
            // Only a turn of the trickle counts. Patient calls of a high rank must not keep it from those of a low one.
            if (admitted && queued.share.lastTrickle == queued.arrival()) {
                lastTrickleAt = controller.now();
            }
        }
        if (waiting() == 0) {
            controller.busyGates.remove(this);
            cancelTick.run();
        }
    }

    private void scheduleTick() {
        cancelTick.run();
        cancelTick = controller.time.schedule(TICK_NANOS, () -> {
            tick(controller.now());
            update(() -> {
                queueNanos += TICK_NANOS;
                expire(controller.now());
                if (waiting() > 0) {
                    scheduleTick();
                }
            });
        });
    }

    @Override
    public final synchronized Map<String, Integer> waitersByFlow() {
        Map<String, Integer> counts = new HashMap<>();
        waiters.forEach(queued -> counts.merge(queued.share.label, 1, Integer::sum));
        return counts;
    }
}
