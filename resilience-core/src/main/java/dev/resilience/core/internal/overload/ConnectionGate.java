package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.PoolGate;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gate in front of a connection pool. It admits as many calls as the pool has connections. */
final class ConnectionGate extends SheddingGate implements PoolGate {
    /** The weight of each new hold time in their moving average. */
    private static final double SMOOTHING = 1.0 / 16;

    /**
     * A hold counts as at most this many average holds plus an extra time, so one long transaction has little effect.
     */
    private static final int MAX_HOLD_RATIO = 8;

    /** The extra time, which also lets the average rise from zero. */
    private static final double MAX_HOLD_EXTRA_NANOS = 100e6;

    /**
     * The first optional part is refused only when the queue is longer by the pool's size plus this many. Bursts seldom
     * do that.
     */
    private static final int PART_MARGIN = 8;

    /** A permit counts as lost when the pool has not known of its borrower for this many ticks in a row. */
    private static final int LOST_AFTER_TICKS = 8;

    private final String name;
    private final IntSupplier size;
    private final IntSupplier users;
    private final Map<Flow, FlowShare> shares = new ConcurrentHashMap<>();
    private final FlowShare others = new FlowShare("other work");

    /** The shares of flows that have been seen to hold several connections at once. */
    private final Set<FlowShare> nesting = new CopyOnWriteArraySet<>();

    /** The moving average of how long a connection is held, in nanoseconds. */
    private volatile double hold;

    private volatile long importantWaitedAt;
    private volatile long partRefusedAt;

    /**
     * Permits whose connection went back to the pool without passing the gate, as by {@code
     * Statement.getConnection().close()}.
     */
    private volatile int lost;

    private int fewestUnaccounted = Integer.MAX_VALUE;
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
        if (lost > 0 && lost > inside()) { // The permits were not lost, as when a suspended pool resumes.
            lost = inside();
        }
        int wanted = size.getAsInt() + lost;
        if (wanted != limit()) {
            setLimit(wanted);
        }
        Ticket ticket = Ticket.of(call);
        Ticket owner = ticket == null || call == null || ticket.isOrphaned(call, blocks) ? null : ticket;
        ConnectionLease around =
                onThread instanceof ConnectionLease known ? known : ConnectionLease.heldBy(owner, this);
        // Parallel branches of one call do not nest. So from the third connection on, they wait like any other call.
        boolean fansOut = onThread == null && around != null && around.depth > 0;
        Ticket holder = owner == null ? null : blocks ? owner.outermostOnThisThread() : owner;
        ConnectionLease lease = new ConnectionLease(this, ticket, holder, fansOut ? null : around);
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
     * How many connections must stay free for this lease to be granted. A flow that has been seen to hold several at
     * once leaves the rest free, so that it cannot deadlock. Nothing is learned from work with no flow, such as a
     * migration at start-up, because it is not all alike.
     */
    private int learnReserve(ConnectionLease lease) {
        FlowShare first = lease.firstShare;
        if (lease.depth > first.nestedBorrows && !first.equals(others)) {
            nesting.add(first);
            first.nestedBorrows = lease.depth;
        }
        return Math.max(0, first.nestedBorrows - lease.depth);
    }

    private int heldByNestingFlows() {
        return nesting.stream().mapToInt(FlowShare::held).sum();
    }

    /** It takes two nested borrowers to deadlock, so one alone needs no reserve. */
    @Override
    protected int reserveOf(QueuedCall queued) {
        return queued.reserve > 0 && heldByNestingFlows() > (queued.rank == QueuedCall.HOLDER ? 1 : 0)
                ? queued.reserve
                : 0;
    }

    /**
     * Others stay behind a waiter only while that can free its reserve. A call that holds a connection always
     * overtakes.
     */
    @Override
    protected @Nullable QueuedCall overtaker(QueuedCall blocked) {
        boolean cannotBeFreed = heldByNestingFlows() >= limit() - blocked.reserve;
        return waiters.stream()
                .takeWhile(queued -> cannotBeFreed || queued.rank == QueuedCall.HOLDER)
                .filter(queued -> inside() < limit() - reserveOf(queued))
                .findFirst()
                .orElse(null);
    }

    @Override
    FlowShare shareOf(@Nullable Ticket ticket) {
        if (ticket == null) {
            return others;
        }
        FlowShare known = shares.get(ticket.flow);
        return known != null ? known : addShare(ticket.flow);
    }

    /** Also removes the shares of closed flows, so that the map does not grow as flows come and go. */
    private FlowShare addShare(Flow added) {
        shares.forEach((flow, share) -> {
            if (flow.closed && flow.inside() == 0 && share.held() == 0) {
                shares.remove(flow);
                nesting.remove(share);
            }
        });
        return shares.computeIfAbsent(added, flow -> new FlowShare(flow.label));
    }

    void recordHold(double nanos) {
        double mean = hold;
        hold = mean + SMOOTHING * (Math.min(nanos, MAX_HOLD_RATIO * mean + MAX_HOLD_EXTRA_NANOS) - mean);
    }

    /**
     * An optional part waits with its request's rank, but never behind a long queue. For P3 that is half the pool's size,
     * and each higher priority accepts half the pool's size more.
     */
    boolean refusesOptionalPart(Rank rank, long now) {
        int halves = 1 + Rank.P3.ordinal() - rank.ordinal();
        int margin = now - partRefusedAt < STANDING_NANOS ? 0 : limit() + PART_MARGIN;
        if (waitingAtOrAbove(rank) < halves * limit() / 2.0 + margin) {
            return false;
        }
        partRefusedAt = now;
        return true;
    }

    @Override
    protected void onJoin(QueuedCall queued) {
        super.onJoin(queued);
        if (queued.own.isImportant()) {
            importantWaitedAt = queued.since;
        }
    }

    @Override
    protected void onLeave(QueuedCall queued, boolean admitted) {
        super.onLeave(queued, admitted);
        if (admitted) {
            queued.share.add(1);
        }
    }

    @Override
    protected double holdNanos() {
        return hold;
    }

    /** Random queues shrink with the square root of the number of connections (Halfin and Whitt, 1981). */
    @Override
    protected double burstFactor() {
        return Math.min(1, Math.sqrt(2.0 / limit()));
    }

    @Override
    protected boolean delaysImportantWork(long now) {
        return now - importantWaitedAt < STANDING_NANOS || waitingAtOrAbove(Rank.P1) > 0;
    }

    /** Compares the permits with the pool's own count of borrowers, to find lost permits. */
    @Override
    protected void tick(long now) {
        fewestUnaccounted = Math.min(fewestUnaccounted, inside() - users.getAsInt());
        if (++ticks == LOST_AFTER_TICKS) {
            lost = Math.max(0, fewestUnaccounted);
            fewestUnaccounted = Integer.MAX_VALUE;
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
                .collect(Collectors.toMap(share -> share.label, FlowShare::held, Integer::sum));
    }
}
