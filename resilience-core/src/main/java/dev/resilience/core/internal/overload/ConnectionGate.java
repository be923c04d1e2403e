package dev.resilience.core.internal.overload;

import dev.resilience.core.OverloadedException;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.settings.Mode;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The exact gate in front of a connection pool. */
final class ConnectionGate extends SheddingGate implements PoolGate {
    /** The weight of each new hold time in their moving average. */
    private static final double SMOOTHING = 1.0 / 16;

    /** A hold counts as at most this many usual ones and a little more, so that one long transaction changes nothing. */
    private static final int MAX_HOLD_RATIO = 8;

    /** Parts of pages are first shed when the queue is longer by the pool's size and this many, which chance seldom brings. */
    private static final int PART_MARGIN = 8;

    /** A permit is taken for lost once the pool has not known of it for this many ticks in a row. */
    private static final int LOST_AFTER_TICKS = 8;

    private final String name;
    private final IntSupplier size;
    private final IntSupplier users;
    private final Map<Flow, Share> shares = new ConcurrentHashMap<>();
    private final Share others = new Share("other work");

    /** The shares of flows that have been seen to hold several connections at once. */
    private final Set<Share> nesting = new CopyOnWriteArraySet<>();

    private volatile double hold;
    private volatile long importantWaitedAt;
    private volatile long partRefusedAt;

    /** Permits whose connection went back to the pool unseen, as by {@code Statement.getConnection().close()}. */
    private volatile int lost;

    private int leastUnknown = Integer.MAX_VALUE;
    private int ticks;

    ConnectionGate(OverloadController controller, String name, IntSupplier size, IntSupplier users) {
        super(controller, 1);
        this.name = name;
        this.size = size;
        this.users = users;
        importantWaitedAt = controller.now() - STANDING_NANOS;
        partRefusedAt = importantWaitedAt;
    }

    @Override
    public Lease borrow(@Nullable Call call, @Nullable Lease onThread, boolean blocks, long timeoutNanos) {
        if (lost > 0 && lost > inside()) { // They have come back after all, as when a suspended pool resumes.
            lost = inside();
        }
        int wanted = size.getAsInt() + lost;
        if (wanted != limit()) {
            setLimit(wanted);
        }
        Ticket ticket = Ticket.of(call);
        Ticket awaiting = ticket == null || call == null || ticket.isLeftBehind(call, blocks) ? null : ticket;
        Held around = onThread instanceof Held known ? known : heldAround(awaiting);
        // A call that fans out is no nested borrower, so beyond its second connection it waits like any other.
        boolean fansOut = onThread == null && around != null && around.depth > 0;
        Ticket holder = awaiting == null ? null : blocks ? awaiting.outermostOnThisThread() : awaiting;
        Held lease = new Held(ticket, holder, fansOut ? null : around);
        if (ticket != null && holder != null && lease.depth <= 1) {
            ticket.lease = lease;
        }
        int reserve = fansOut ? 0 : learnReserve(lease);
        lease.share.add(1); // Before it enters, so that reserveOf never misses a holder.
        if (tryEnter(reserve)) {
            lease.begin();
        } else {
            lease.share.add(-1);
            lease.await(call, blocks, reserve, timeoutNanos);
        }
        return lease;
    }

    /**
     * A flow that has been seen to hold several connections at once leaves the further ones free, so that those that
     * hold one can always go on. Work with no flow, such as a migration at start-up, says nothing about other such work.
     */
    private int learnReserve(Held lease) {
        Share first = lease.firstShare;
        if (lease.depth > first.furtherBorrows && !first.equals(others)) {
            nesting.add(first);
            first.furtherBorrows = lease.depth;
        }
        return Math.max(0, first.furtherBorrows - lease.depth);
    }

    private int heldByNestingFlows() {
        return nesting.stream().mapToInt(Share::held).sum();
    }

    /** It takes two nested borrowers to deadlock, so one alone needs no reserve. */
    @Override
    protected int reserveOf(Claim claim) {
        return claim.reserve > 0 && heldByNestingFlows() > (claim.rank == Claim.HOLDER ? 1 : 0) ? claim.reserve : 0;
    }

    /** Others stay behind a waiter only while that can free its reserve. Those that hold a connection never do. */
    @Override
    protected @Nullable Claim overtaker(Claim blocked) {
        boolean inVain = heldByNestingFlows() >= limit() - blocked.reserve;
        return waiters.stream()
                .takeWhile(claim -> inVain || claim.rank == Claim.HOLDER)
                .filter(claim -> inside() < limit() - reserveOf(claim))
                .findFirst()
                .orElse(null);
    }

    /** The innermost lease of this call or those around it. A second one counts while it still waits. */
    private @Nullable Held heldAround(@Nullable Ticket ticket) {
        for (Ticket each = ticket; each != null; each = each.parent) {
            for (Held held = each.lease; held != null; held = held.outer) {
                if (held.gate() == this && (held.depth > 0 ? !held.closed.get() : held.permit.get())) {
                    return held;
                }
            }
        }
        return null;
    }

    @Override
    Share shareOf(@Nullable Ticket ticket) {
        if (ticket == null) {
            return others;
        }
        Share known = shares.get(ticket.flow);
        return known != null ? known : addShare(ticket.flow);
    }

    /** Each new share clears those of closed flows away, so that flows which come and go do not add up. */
    private Share addShare(Flow added) {
        shares.forEach((flow, share) -> {
            if (flow.closed && flow.inside() == 0 && share.held() == 0) {
                shares.remove(flow);
                nesting.remove(share);
            }
        });
        return shares.computeIfAbsent(added, flow -> new Share(flow.label));
    }

    /** One borrower's wait and permit. */
    final class Held implements Lease {
        private final @Nullable Ticket ticket;
        private final @Nullable Ticket holder;
        private final Share share;
        private final Share firstShare;
        private final int depth;
        private final AtomicBoolean closed = new AtomicBoolean();
        private final AtomicBoolean permit = new AtomicBoolean();
        private CompletableFuture<?> ready = READY;
        private volatile @Nullable Claim claim;
        private volatile long since;

        /** A wait ends on the timer's thread or another call's, so listeners hear of a refusal when its borrower closes. */
        private volatile @Nullable OverloadedException unpublished;

        /** The borrower, for as long as it may be refused. */
        private volatile @Nullable Call waiting;

        private volatile @Nullable Held outer;

        private Held(@Nullable Ticket ticket, @Nullable Ticket holder, @Nullable Held around) {
            this.ticket = ticket;
            this.holder = holder;
            share = shareOf(ticket);
            // Connections need not be closed in order, and only the open ones count.
            Held outermost = this;
            int open = 0;
            for (Held each = around; each != null; each = each.outer) {
                if (!each.closed.get()) {
                    outermost.outer = each;
                    outermost = each;
                    open++;
                }
            }
            outermost.outer = null;
            firstShare = outermost.share;
            depth = open;
        }

        ConnectionGate gate() {
            return ConnectionGate.this;
        }

        private void begin() {
            waiting = null;
            since = controller.now();
            if (holder != null) {
                holder.countConnection(1);
            }
            permit.set(true);
            if (closed.get()) {
                giveBack();
            }
        }

        private void await(@Nullable Call call, boolean blocks, int reserve, long timeoutNanos) {
            waiting = call;
            long now = controller.now();
            Ticket.Refusal refusal =
                    ticket != null && call != null ? ticket.refusal(call, blocks) : Ticket.Refusal.NEVER;
            controller.identify(ticket);
            Claim waiter = new Claim(ticket, share, refusal, blocks, reserve, depth > 0, controller.callers, now);
            boolean enforcing = ticket == null ? controller.mode() == Mode.ENFORCE : ticket.flow.isEnforcing();
            if (ticket != null
                    && ticket.page != null
                    && waiter.refusal == Ticket.Refusal.ALLOWED
                    && isTooLongForPart(ticket.rank, now)) {
                OverloadedException refused = ticket.flow.refusal(ticket, ConnectionGate.this);
                unpublished = refused;
                ready = refused == null ? READY : CompletableFuture.failedFuture(refused);
                return;
            }
            DeadlineScope deadline = call == null ? null : call.deadline();
            long patience = Math.min(timeoutNanos, Flow.patience(deadline, waiter, hold));
            claim = waiter;
            if (ticket != null) {
                ticket.countWait(1);
            }
            controller.join(
                    ConnectionGate.this, waiter); // First, since a wait that ends before it joins would never leave.
            Runnable cancel =
                    enforcing ? controller.time.schedule(patience, () -> waiter.signal.complete(null)) : () -> {};
            CompletableFuture<?> ended = waiter.signal.thenRun(() -> {
                cancel.run();
                if (ticket != null) {
                    ticket.countWait(-1);
                    ticket.excuse(controller.now() - now);
                }
                if (endWait(waiter)) {
                    begin();
                } else if (!closed.get()) {
                    fail(waiter, deadline, patience == timeoutNanos);
                }
            });
            // In shadow mode the claim only stands in the queue for its call, to learn what would become of it.
            ready = !enforcing
                    ? READY
                    : blocks
                            ? ended
                            : ended.whenCompleteAsync(
                                    (none, error) -> {}, task -> controller.time.execute(share, task));
        }

        private void fail(Claim waiter, @Nullable DeadlineScope deadline, boolean poolTimedOut) {
            Pressure cause = waiter.dismissedFor;
            if (cause == null && poolTimedOut) {
                throw new CompletionException(new TimeoutException());
            }
            if (cause == null && deadline != null && !Flow.leavesEarly(waiter)) {
                throw deadline.exceeded(null);
            }
            OverloadedException refused =
                    ticket == null ? null : ticket.flow.refusal(ticket, cause == null ? ConnectionGate.this : cause);
            if (refused != null) {
                unpublished = refused;
                throw refused;
            }
        }

        @Override
        public CompletableFuture<?> ready() {
            return ready;
        }

        @Override
        public void close() {
            closed.set(true);
            Claim waiter = claim;
            if (waiter != null) {
                waiter.signal.complete(null);
            }
            giveBack();
            OverloadedException refusal = unpublished;
            if (refusal != null && ticket != null) {
                unpublished = null;
                ticket.flow.publish(refusal);
                Call refused = waiting;
                if (refused != null) {
                    CallState.of(refused).reportRefusal(refusal);
                }
            }
        }

        private void giveBack() {
            if (permit.compareAndSet(true, false)) {
                double mean = hold;
                double took = (double) (controller.now() - since);
                hold = mean + SMOOTHING * (Math.min(took, MAX_HOLD_RATIO * mean + STANDING_NANOS / 10.0) - mean);
                if (holder != null) {
                    holder.countConnection(-1);
                }
                share.add(-1);
                release();
            }
        }
    }

    private static final CompletableFuture<?> READY = CompletableFuture.completedFuture(null);

    /** A part waits with its page's rank, but never behind a long queue. The lower its priority, the shorter that is. */
    private boolean isTooLongForPart(Rank rank, long now) {
        boolean lately = now - partRefusedAt < STANDING_NANOS;
        int steps = 1 + Rank.P3.ordinal() - rank.ordinal();
        boolean tooLong = 2 * waitingAtOrAbove(rank) >= steps * limit() + (lately ? 0 : 2 * (limit() + PART_MARGIN));
        partRefusedAt = tooLong ? now : partRefusedAt;
        return tooLong;
    }

    @Override
    protected void onJoin(Claim claim) {
        super.onJoin(claim);
        if (claim.own.isImportant()) {
            importantWaitedAt = claim.since;
        }
    }

    @Override
    protected void onLeave(Claim claim, boolean admitted) {
        super.onLeave(claim, admitted);
        claim.share.add(admitted ? 1 : 0);
    }

    @Override
    protected double holdNanos() {
        return hold;
    }

    /** They shrink with the square root of the number of servers (Halfin and Whitt, 1981). */
    @Override
    protected double chance() {
        return Math.min(1, Math.sqrt(2.0 / limit()));
    }

    @Override
    protected boolean delaysImportantWork(long now) {
        return now - importantWaitedAt < STANDING_NANOS || waitingAtOrAbove(Rank.P1) > 0;
    }

    @Override
    protected void tick(long now) {
        leastUnknown = Math.min(leastUnknown, inside() - users.getAsInt());
        if (++ticks == LOST_AFTER_TICKS) {
            lost = Math.max(0, leastUnknown);
            leastUnknown = Integer.MAX_VALUE;
            ticks = 0;
            setLimit(size.getAsInt() + lost);
        }
    }

    @Override
    public String name() {
        return "the pool " + name;
    }

    /** The gate's own limit is higher while permits are lost. */
    @Override
    public int capacity() {
        return size.getAsInt();
    }

    @Override
    public Map<String, Integer> holdersByFlow() {
        return Stream.concat(shares.values().stream(), Stream.of(others))
                .filter(share -> share.held() > 0)
                .collect(Collectors.toMap(share -> share.label, Share::held, Integer::sum));
    }
}
