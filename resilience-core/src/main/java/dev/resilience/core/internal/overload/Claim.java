package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.gate.Gate;
import dev.resilience.core.spi.Request;
import org.jspecify.annotations.Nullable;

/**
 * A call that waits at a {@link SheddingGate}. Calls are served in this order:
 *
 * <ol>
 *   <li>One that already holds a connection of this pool.
 *   <li>By priority.
 *   <li>A caller with few requests in the service, before one with many and before background work.
 *   <li>Other flows, before one that has most of the holders and waiters.
 *   <li>In a standing queue, a request that has written, or whose caller was lately served by a P0 feature, so that a purchase that has begun can end. Then, for P0, by the
 *       user's cohort, on which instances agree without sharing anything (DAGOR, Zhou et al., SoCC 2018).
 *   <li>The flow that holds least of the resource.
 *   <li>The oldest.
 * </ol>
 *
 * The first three are its {@link #rank}. The gate applies the others among waiters of one rank.
 */
final class Claim extends Gate.Waiter {
    static final int HOLDER = 0;
    static final int RANKS = 1 + 2 * Rank.values().length;

    /** Few enough that a cohort is a fair share of the users, and enough that little is lost in the one that is cut. */
    private static final int COHORTS = 16;

    final @Nullable Ticket ticket;
    final Share share;

    /** Its own priority, which for a part of a page is lower than the one that it waits with. */
    final Rank own;

    final Ticket.Refusal refusal;
    final boolean holdsServerThread;
    final long since;
    private final int writesAtJoin;

    /** A lower one is served first. */
    final int seniority;

    /** The resource for whose sake it was dismissed. */
    @Nullable
    Pressure dismissedFor;

    Claim(
            @Nullable Ticket ticket,
            Share share,
            Ticket.Refusal refusal,
            boolean blocks,
            int reserve,
            boolean holder,
            Callers callers,
            long now) {
        super(holder ? HOLDER : rankOf(ticket, refusal, callers), reserve);
        this.ticket = ticket;
        this.share = share;
        this.own = ticket == null ? Rank.NONE : ticket.rank;
        this.refusal = holder ? Ticket.Refusal.NEVER : refusal;
        this.holdsServerThread = blocks && ticket != null && ticket.holdsServerThread();
        this.since = now;
        this.writesAtJoin = ticket == null ? 0 : ticket.root.writes;
        Request request = ticket == null ? null : ticket.root.request;
        boolean senior = ticket != null && (ticket.root.writes > 0 || callers.wasServed(ticket.root.caller, now));
        this.seniority =
                senior ? 0 : 1 + (request != null && own == Rank.P0 ? Math.floorMod(request.cohort(), COHORTS) : 0);
    }

    private static int rankOf(@Nullable Ticket ticket, Ticket.Refusal refusal, Callers callers) {
        boolean unawaited = refusal == Ticket.Refusal.AT_THE_BOUND;
        if (ticket == null) {
            return rankOf(Rank.NONE, unawaited);
        }
        Rank rank = ticket.page != null && !unawaited ? ticket.page : ticket.rank;
        return rankOf(rank, unawaited || callers.hasMany(ticket.root.caller));
    }

    static int rankOf(Rank rank, boolean many) {
        return 1 + 2 * rank.ordinal() + (many ? 1 : 0);
    }

    /** Another branch of its request may have written since it began to wait. */
    boolean mayBeRefused(boolean delaysImportantWork) {
        return refusal.allows(delaysImportantWork) && (ticket == null || ticket.root.writes == writesAtJoin);
    }

    /** Whether a client may be waiting for it, and may hang up. */
    boolean isAwaited() {
        return refusal == Ticket.Refusal.ALLOWED || refusal == Ticket.Refusal.FOR_IMPORTANT_WORK;
    }

    /** Whether it is served before another claim of its rank. Seniority counts only where somebody must be refused. */
    boolean precedes(Claim other, long demand, boolean standing) {
        int held = share.held();
        int otherHeld = other.share.held();
        boolean rivals = !share.equals(other.share) && !isPart() && !other.isPart();
        boolean oneTakesMost = share.takesMostOf(demand) != other.share.takesMostOf(demand);
        if (rivals && oneTakesMost) {
            return other.share.takesMostOf(demand);
        }
        if (standing && seniority != other.seniority) {
            return seniority < other.seniority;
        }
        return (rivals && held != otherHeld) ? held < otherHeld : arrival() < other.arrival();
    }

    private boolean isPart() {
        return ticket != null && ticket.page != null;
    }
}
