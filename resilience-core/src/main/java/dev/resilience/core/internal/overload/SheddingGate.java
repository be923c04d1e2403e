package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.gate.Gate;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A gate that serves {@link Claim}s in their order, and dismisses them only where waiting cannot help. */
abstract class SheddingGate extends Gate<Claim> implements Pressure {
    /** Bursts drain within this time, and clients begin to hang up after it. */
    static final long STANDING_NANOS = 1_000_000_000;

    /** Where a permit is held for long, chance alone makes queues that last for several such times. */
    private static final int STANDING_HOLDS = 20;

    /** A standing queue keeps enough waiters that chance seldom leaves the resource idle, and no more than it soon serves. */
    static final int KEPT_WAITERS = 16;

    private static final int KEPT_PER_PERMIT = 3;

    /** The longest wait in a standing queue, as a share of the time that makes one. Most of a client's patience is left. */
    static final double KEPT_WAIT = 0.2;

    /** Bounds the memory of one gate, and the time to search its queue. */
    private static final int MAX_WAITERS = 1000;

    /** So many waiters cost little. More are kept only if the queue moves fast enough to serve them before it stands. */
    private static final int CHEAP_WAITERS = 128;

    /** A queue's speed is known after this share of the time that makes it stand. */
    private static final double SPEED_KNOWN_AFTER = 0.1;

    /** While work that is never refused starves, it gets one permit in this time, or one in {@link #TRICKLE_SHARE}. */
    private static final long TRICKLE_NANOS = 250_000_000;

    private static final int TRICKLE_SHARE = 20;

    /** How often a gate with waiters looks at them, even if nobody comes or goes. */
    private static final long TICK_NANOS = 25_000_000;

    /** The awaited calls of one rank. Their queue lasts while any waits, or has just been refused. */
    private static final class Line {
        int waiting;
        boolean hasRefused;
        boolean standing;
        long since;
        long refusedAt;

        boolean lasts(long now) {
            return waiting > 0 || (hasRefused && now - refusedAt < STANDING_NANOS);
        }
    }

    protected final OverloadController controller;
    private final Line[] lines = Stream.generate(Line::new).limit(Claim.RANKS).toArray(Line[]::new);
    private int unawaited;
    private long unawaitedServedAt;

    // Since the queue was last empty. Its time is counted in ticks, so that a pause of the JVM is no part of it.
    private long queueNanos;
    private long joined;
    private long served;

    private Runnable cancelTick = () -> {};

    SheddingGate(OverloadController controller, int limit) {
        super(limit);
        this.controller = controller;
    }

    abstract Share shareOf(@Nullable Ticket ticket);

    /** How long a permit is usually held. */
    protected abstract double holdNanos();

    /** How long the queues of chance are here, beside those at two permits. */
    protected double chance() {
        return 1;
    }

    /** Whether its limit is about to rise, so that the queue will move faster than it has. */
    protected boolean isGrowing(long now) {
        return false;
    }

    /** Whether P0 or P1 work has lately waited for this resource. */
    protected abstract boolean delaysImportantWork(long now);

    /** Runs on the timer's thread, while there are waiters. */
    protected abstract void tick(long now);

    final double standingNanos() {
        return Math.max(STANDING_NANOS, STANDING_HOLDS * holdNanos() * chance());
    }

    /** The longest wait in a standing queue. */
    protected double keptNanos() {
        return KEPT_WAIT * standingNanos();
    }

    /** The best rank whose queue stands, or one beyond all ranks. */
    private int standingRank(long now) {
        int rank = 0;
        while (rank < lines.length && !(lines[rank].standing && lines[rank].lasts(now))) {
            rank++;
        }
        return rank;
    }

    private int waitingBetween(int fromRank, int toRank) {
        int sum = 0;
        for (int rank = fromRank; rank < toRank; rank++) {
            sum += lines[rank].waiting;
        }
        return sum;
    }

    /** How many awaited calls of this priority or a higher one wait. */
    final synchronized int waitingAtOrAbove(Rank rank) {
        return waitingBetween(0, Claim.rankOf(rank, true) + 1);
    }

    @Override
    protected final Claim next() {
        long now = controller.now();
        Claim first = waiters.first();
        if (unawaited > 0
                && first.rank != Claim.HOLDER
                && now - unawaitedServedAt > Math.max(TRICKLE_NANOS, TRICKLE_SHARE * holdNanos() / limit())) {
            Claim starved = waiters.stream()
                    .filter(claim -> !claim.isAwaited())
                    .min(Comparator.<Claim>comparingLong(claim -> claim.share.trickles)
                            .thenComparingLong(Claim::arrival))
                    .orElse(first);
            starved.share.trickles = starved.arrival(); // Flows take turns.
            return starved;
        }
        Claim best = first;
        boolean standing = first.rank >= standingRank(now);
        Iterator<Claim> others = waiters.iterator();
        for (int seen = 0; seen < MAX_WAITERS && others.hasNext(); seen++) {
            Claim other = others.next();
            if (other.rank != first.rank) {
                break;
            }
            best = other.precedes(best, demand(), standing) ? other : best;
        }
        return best;
    }

    /** The waiter to dismiss first, among those of this rank or worse that pass the test. */
    final synchronized @Nullable Claim last(int fromRank, Predicate<Claim> test) {
        Claim worst = null;
        for (Claim claim : waiters.descendingSet()) {
            if (claim.rank < (worst == null ? fromRank : worst.rank)) {
                break;
            }
            worst = test.test(claim) && (worst == null || worst.precedes(claim, demand(), true)) ? claim : worst;
        }
        return worst;
    }

    /** Sends a waiter away, for the sake of this resource or another. */
    final void dismiss(Claim claim, Pressure cause) {
        update(() -> refuse(claim, cause, controller.now()));
    }

    private void refuse(Claim claim, Pressure cause, long now) {
        if (waiters.contains(claim)) {
            claim.dismissedFor = cause;
            noteRefusal(claim, now);
            dismiss(claim);
        }
    }

    private void noteRefusal(Claim claim, long now) {
        Line line = lineOf(claim, now);
        line.hasRefused = true;
        line.refusedAt = now;
        noteLongQueue(claim, now);
    }

    private Line lineOf(Claim claim, long now) {
        Line line = lines[claim.rank];
        if (!line.lasts(now)) {
            line.since = now;
            line.standing = false;
        }
        return line;
    }

    /** The resource for whose sake this claim would be dismissed as soon as it joined, or null. */
    final synchronized @Nullable Pressure wouldRefuse(Claim claim) {
        long now = claim.since;
        int standing = standingRank(now);
        Pressure cause = (claim.rank >= standing && waitingBetween(standing, lines.length) >= keptWaiters())
                        || isTooLong(now)
                ? this
                : waiting() > KEPT_WAITERS && controller.threads.wouldEvict(claim, now) ? controller.threads : null;
        Claim last = cause == null ? null : last(claim.rank, refusable(now));
        if (cause == null || (last != null && (last.rank > claim.rank || claim.precedes(last, demand(), true)))) {
            return null;
        }
        joined++;
        noteRefusal(claim, now);
        return cause;
    }

    /** Whether the last awaited call would still be here when the queue stands, and be dismissed then. */
    private boolean isTooLong(long now) {
        int awaited = waiting() - unawaited;
        if (awaited <= CHEAP_WAITERS) {
            return false;
        }
        double standingNanos = standingNanos();
        return queueNanos >= SPEED_KNOWN_AFTER * standingNanos
                && (double) awaited * queueNanos > served * standingNanos
                && !isGrowing(now);
    }

    /** How many more calls have come since the queue began than this rate, in calls a nanosecond, would have brought. */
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

    private long keptWaiters() {
        return Math.min(KEPT_WAITERS, KEPT_PER_PERMIT * (long) limit());
    }

    /** A queue stands when it has lasted, and is long. One that is short costs its callers less than a refusal would. */
    private void noteLongQueue(Claim claim, long now) {
        Line line = lines[claim.rank];
        line.standing |= claim.isAwaited() && now - line.since >= standingNanos();
    }

    private Predicate<Claim> refusable(long now) {
        boolean important = delaysImportantWork(now);
        return claim -> claim.mayBeRefused(important);
    }

    /** In a standing queue a newcomer is refused at once, unless it precedes one of the few that are kept. */
    @Override
    protected final void afterJoin(Claim claim) {
        long now = claim.since;
        int standing = standingRank(now);
        Claim last = null;
        if (claim.rank >= standing && waitingBetween(standing, lines.length) > keptWaiters()) {
            last = last(standing, refusable(now));
        } else if (waiters.size() > MAX_WAITERS && claim.refusal != Ticket.Refusal.NEVER) {
            last = last(0, refusable(now));
            last = last == null && claim.refusal == Ticket.Refusal.AT_THE_BOUND ? claim : last;
        } else if (claim.isAwaited() && isTooLong(now)) {
            last = last(0, refusable(now));
        }
        if (last != null) {
            refuse(last, this, now);
        }
    }

    /** A standing queue loses its oldest waiters, so that those who are served still have a client. */
    private void expire(long now) {
        double standingNanos = standingNanos();
        waiters.stream()
                .filter(claim -> now - claim.since > standingNanos / 2)
                .forEach(claim -> noteLongQueue(claim, now));
        int standing = standingRank(now);
        // Where one flow makes the queue, the others of its rank go first, and may wait for as long as in any queue.
        boolean byOneFlow =
                waiters.stream().anyMatch(claim -> claim.rank == standing && claim.share.takesMostOf(demand()));
        waiters.stream()
                .filter(claim -> claim.rank >= standing)
                .filter(claim -> {
                    boolean spared = byOneFlow && claim.rank == standing && !claim.share.takesMostOf(demand());
                    return now - claim.since > (spared ? standingNanos / 2 : keptNanos());
                })
                .filter(refusable(now))
                .toList()
                .forEach(claim -> refuse(claim, this, now));
    }

    @Override
    protected void onJoin(Claim claim) {
        claim.share.waiting++;
        if (!claim.isAwaited()) {
            unawaitedServedAt = unawaited++ == 0 ? claim.since : unawaitedServedAt;
        } else {
            lineOf(claim, claim.since).waiting++;
        }
        if (waiting() == 1) {
            queueNanos = 0;
            joined = 0;
            served = 0;
            controller.busyGates.add(this);
            planTick();
        }
        joined++;
    }

    @Override
    protected void onLeave(Claim claim, boolean admitted) {
        claim.share.waiting--;
        served += admitted ? 1 : 0;
        long now = controller.now();
        if (claim.isAwaited()) {
            lines[claim.rank].waiting--;
        } else {
            unawaited--;
            unawaitedServedAt = admitted ? now : unawaitedServedAt;
        }
        if (waiting() == 0) {
            controller.busyGates.remove(this);
            cancelTick.run();
        }
    }

    private void planTick() {
        cancelTick.run();
        cancelTick = controller.time.schedule(TICK_NANOS, () -> {
            tick(controller.now());
            update(() -> {
                queueNanos += TICK_NANOS;
                expire(controller.now());
                if (waiting() > 0) {
                    planTick();
                }
            });
        });
    }

    @Override
    public final synchronized Map<String, Integer> waitersByFlow() {
        Map<String, Integer> counts = new HashMap<>();
        waiters.forEach(claim -> counts.merge(claim.share.label, 1, Integer::sum));
        return counts;
    }
}
