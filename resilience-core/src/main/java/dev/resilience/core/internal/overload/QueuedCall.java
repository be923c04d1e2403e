package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.gate.Gate;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Request;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A call that waits at a {@link SheddingGate}. Calls are served in this order:
 *
 * <ol>
 *   <li>A call that already holds a connection of this pool.
 *   <li>By priority.
 *   <li>A caller with few requests in the service, before a heavy caller and before background work.
 *   <li>Other flows, before a flow that has most of the holders and waiters.
 *   <li>In a standing queue, a request that has written or whose caller recently used a P0 feature, so that a purchase
 *       can finish. Other P0 calls follow by the user's cohort, which is the same on every instance (DAGOR, Zhou et al.,
 *       SoCC 2018).
 *   <li>The flow that holds least of the resource.
 *   <li>The oldest call.
 * </ol>
 *
 * The first three make up its {@link #rank}. The gate applies the others among waiters of the same rank.
 */
final class QueuedCall extends Gate.Waiter {
    /** The rank of a call that already holds a connection. */
    static final int HOLDER = 0;

    static final int RANKS = 1 + 2 * Rank.values().length;

    /** Few enough that each cohort has many users, and enough that only few users are in the one that is partly shed. */
    private static final int COHORTS = 16;

    final @Nullable Ticket ticket;
    final FlowShare share;

    /** Its own priority. An optional part of a request waits with the higher priority of that request. */
    final Rank own;

    final Sheddable sheddable;
    final boolean holdsServerThread;
    final long since;

    /** The resource that was full when it was dismissed. */
    @Nullable
    LimitedResource dismissedFor;

    private final int writesAtJoin;

    /** In a standing queue, a lower value is served first. */
    private final int seniority;

    QueuedCall(
            @Nullable Ticket ticket,
            FlowShare share,
            Sheddable sheddable,
            boolean blocks,
            int reserve,
            boolean holder,
            CallerTable callers,
            long now) {
        super(holder ? HOLDER : rankOf(ticket, sheddable, callers), reserve);
        this.ticket = ticket;
        this.share = share;
        this.own = ticket == null ? Rank.NONE : ticket.rank;
        this.sheddable = holder ? Sheddable.NEVER : sheddable;
        this.holdsServerThread = blocks && ticket != null && ticket.holdsServerThread();
        this.since = now;
        this.writesAtJoin = ticket == null ? 0 : ticket.root.writes;
        this.seniority = seniorityOf(ticket, callers, now);
    }

    private static int rankOf(@Nullable Ticket ticket, Sheddable sheddable, CallerTable callers) {
        boolean background = sheddable == Sheddable.WHEN_QUEUE_IS_FULL;
        if (ticket == null) {
            return rankOf(Rank.NONE, background);
        }
        Rank rank = ticket.enclosingRank != null && !background ? ticket.enclosingRank : ticket.rank;
        return rankOf(rank, background || callers.isHeavy(ticket.root.caller));
    }

    /** Each priority has two ranks. The second is for heavy callers and background work. */
    static int rankOf(Rank rank, boolean second) {
        return 1 + 2 * rank.ordinal() + (second ? 1 : 0);
    }

    private static int seniorityOf(@Nullable Ticket ticket, CallerTable callers, long now) {
        if (ticket == null) {
            return 1;
        }
        if (ticket.root.writes > 0 || callers.wasServed(ticket.root.caller, now)) {
            return 0;
        }
        Request request = ticket.root.request;
        return request != null && ticket.rank == Rank.P0 ? 1 + Math.floorMod(request.cohort(), COHORTS) : 1;
    }

    /** It is not refused if another branch of its request has written since it began to wait. */
    boolean mayBeRefused(boolean delaysImportantWork) {
        return sheddable.allows(delaysImportantWork) && (ticket == null || ticket.root.writes == writesAtJoin);
    }

    /** Whether a long queue is a reason to refuse it. Other calls are patient: they stay, however long it takes. */
    boolean isImpatient() {
        return sheddable == Sheddable.ALWAYS || sheddable == Sheddable.FOR_IMPORTANT_WORK;
    }

    /** Whether it leaves the queue while there is still time for its fallback. A P0 call stays, and then times out. */
    boolean leavesBeforeDeadline() {
        return sheddable == Sheddable.ALWAYS && own != Rank.P0;
    }

    /** How long it may wait. If it leaves before its deadline, it keeps time for the work, but at most half. */
    long maxWaitNanos(@Nullable DeadlineScope deadline, double workNanos) {
        if (deadline == null) {
            return TimeUnit.DAYS.toNanos(365);
        }
        long left = deadline.remainingNanos();
        return leavesBeforeDeadline() ? left - (long) Math.min(workNanos, left / 2.0) : left;
    }

    /** Whether it is served before another call of its rank. Seniority counts only where some calls must be refused. */
    boolean precedes(QueuedCall other, long demand, boolean standing) {
        int held = share.held();
        int otherHeld = other.share.held();
        boolean compareFlows = !share.equals(other.share) && !isOptionalPart() && !other.isOptionalPart();
        if (compareFlows && share.dominates(demand) != other.share.dominates(demand)) {
            return other.share.dominates(demand);
        }
        if (standing && seniority != other.seniority) {
            return seniority < other.seniority;
        }
        return (compareFlows && held != otherHeld) ? held < otherHeld : arrival() < other.arrival();
    }

    private boolean isOptionalPart() {
        return ticket != null && ticket.enclosingRank != null;
    }
}
