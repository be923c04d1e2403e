package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.settings.Mode;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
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
        int wanted = size.getAsInt() + lost;
        if (wanted != limit()) {
            setLimit(wanted);
        }
        Ticket ticket = Ticket.of(call);
        Held outer = onThread instanceof Held known ? known : heldAround(ticket);
        Held lease = new Held(ticket, shareOf(ticket), outer);
        if (ticket != null
                && (!blocks || ticket.thread.equals(Thread.currentThread()))
                && (outer == null || outer.depth == 0)) {
            ticket.lease = lease;
        }
        // A flow that has been seen to hold several connections at once leaves the further ones free. So those that
        // hold one can always go on, and the pool never deadlocks.
        Share first = lease.first.share;
        if (lease.depth > first.furtherBorrows && (onThread != null || lease.depth == 1)) {
            first.furtherBorrows = lease.depth;
        }
        int reserve = Math.max(0, first.furtherBorrows - lease.depth);
        if (tryEnter(reserve)) {
            lease.share.add(1);
            lease.begin();
        } else {
            lease.await(call, blocks, reserve, timeoutNanos);
        }
        return lease;
    }

    /** A call that fans out is no nested borrower, so beyond its second connection it waits like any other. */
    private @Nullable Held heldAround(@Nullable Ticket ticket) {
        for (Ticket each = ticket; each != null; each = each.parent) {
            Held held = each.lease;
            if (held != null && held.gate() == this && held.depth == 1 && !held.closed.get()) {
                return null;
            }
            for (Held open = held; open != null; open = open.outer) {
                if (open.gate() == this && open.isHeld()) {
                    return open;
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
        return known != null ? known : shares.computeIfAbsent(ticket.flow, flow -> new Share(flow.label));
    }

    /** One borrower's wait and permit. */
    final class Held implements Lease {
        private final @Nullable Ticket ticket;
        private final Share share;
        private final @Nullable Held outer;
        private final Held first;
        private final int depth;
        private final AtomicBoolean closed = new AtomicBoolean();
        private final AtomicBoolean permit = new AtomicBoolean();
        private CompletableFuture<?> ready = READY;
        private volatile @Nullable Claim claim;
        private volatile long since;

        private Held(@Nullable Ticket ticket, Share share, @Nullable Held outer) {
            this.ticket = ticket;
            this.share = share;
            this.outer = outer;
            this.first = outer == null ? this : outer.first;
            this.depth = outer == null ? 0 : outer.depth + 1;
        }

        ConnectionGate gate() {
            return ConnectionGate.this;
        }

        boolean isHeld() {
            return permit.get();
        }

        private void begin() {
            since = controller.now();
            permit.set(true);
            if (closed.get()) {
                giveBack();
            }
        }

        private void await(@Nullable Call call, boolean blocks, int reserve, long timeoutNanos) {
            long now = controller.now();
            Ticket.Refusal refusal =
                    ticket != null && call != null ? ticket.refusal(call, blocks) : Ticket.Refusal.NEVER;
            controller.identify(ticket);
            Claim waiter = new Claim(ticket, share, refusal, blocks, reserve, outer != null, controller.callers, now);
            boolean enforcing = ticket == null ? controller.mode() == Mode.ENFORCE : ticket.flow.isEnforcing();
            if (ticket != null
                    && ticket.page != null
                    && waiter.refusal == Ticket.Refusal.ALLOWED
                    && isTooLongForPart(ticket.rank, now)) {
                RuntimeException refused = ticket.flow.refusal(ticket, ConnectionGate.this);
                ready = refused == null ? READY : CompletableFuture.failedFuture(refused);
                return;
            }
            DeadlineScope deadline = call == null ? null : call.deadline();
            long patience = Math.min(timeoutNanos, Flow.patience(deadline, waiter, hold));
            claim = waiter;
            if (ticket != null) {
                ticket.countWait(1);
            }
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
                    : blocks ? ended : ended.whenCompleteAsync((none, error) -> {}, controller.time::execute);
            controller.join(ConnectionGate.this, waiter);
        }

        private void fail(Claim waiter, @Nullable DeadlineScope deadline, boolean poolTimedOut) {
            Pressure cause = waiter.dismissedFor;
            if (cause == null && poolTimedOut) {
                throw new CompletionException(new TimeoutException());
            }
            if (cause == null && deadline != null && !Flow.leavesEarly(waiter)) {
                throw deadline.exceeded(null);
            }
            RuntimeException refused =
                    ticket == null ? null : ticket.flow.refusal(ticket, cause == null ? ConnectionGate.this : cause);
            if (refused != null) {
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
        }

        private void giveBack() {
            if (permit.compareAndSet(true, false)) {
                double mean = hold;
                double took = (double) (controller.now() - since);
                hold = mean + SMOOTHING * (Math.min(took, MAX_HOLD_RATIO * mean + STANDING_NANOS / 10.0) - mean);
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

    @Override
    public Map<String, Integer> holdersByFlow() {
        return Stream.concat(shares.values().stream(), Stream.of(others))
                .filter(share -> share.held() > 0)
                .collect(Collectors.toMap(share -> share.label, Share::held, Integer::sum));
    }
}
