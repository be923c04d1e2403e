package dev.resilience.core.internal.overload;

import dev.resilience.core.OverloadedException;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.settings.Mode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One borrower's wait at a {@link ConnectionGate}, and then its permit. */
final class ConnectionLease implements PoolGate.Lease {
    private static final CompletableFuture<?> READY = CompletableFuture.completedFuture(null);

    final ConnectionGate gate;
    final FlowShare share;

    /** The share of the outermost lease that the borrower still holds, which may be this one. */
    final FlowShare firstShare;

    /** How many other leases from this gate the borrower holds. */
    final int depth;

    private final @Nullable Ticket ticket;

    /** The ticket that counts this connection as its own. */
    private final @Nullable Ticket holder;

    private final AtomicBoolean closed = new AtomicBoolean();
    private final AtomicBoolean hasPermit = new AtomicBoolean();
    private CompletableFuture<?> ready = READY;
    private volatile @Nullable ConnectionLease outer;
    private volatile @Nullable QueuedCall queued;
    private volatile long since;

    /** The borrower, until it has its permit. */
    private volatile @Nullable Call waitingCall;

    /** A wait ends on the timer's thread or on another call's. So listeners are told of a refusal later, by {@link #close}. */
    private volatile @Nullable OverloadedException unpublished;

    ConnectionLease(
            ConnectionGate gate, @Nullable Ticket ticket, @Nullable Ticket holder, @Nullable ConnectionLease around) {
        this.gate = gate;
        this.ticket = ticket;
        this.holder = holder;
        share = gate.shareOf(ticket);
        // Connections need not be closed in order, so drop the closed ones from the chain.
        ConnectionLease outermost = this;
        int open = 0;
        for (ConnectionLease each = around; each != null; each = each.outer) {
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

    /** The innermost lease from this gate of a call or the calls around it. A nested one counts even while it waits. */
    static @Nullable ConnectionLease heldBy(@Nullable Ticket ticket, ConnectionGate gate) {
        for (Ticket each = ticket; each != null; each = each.parent) {
            for (ConnectionLease lease = each.lease; lease != null; lease = lease.outer) {
                if (lease.gate.equals(gate) && (lease.depth > 0 ? !lease.closed.get() : lease.hasPermit.get())) {
                    return lease;
                }
            }
        }
        return null;
    }

    /** The gate has given it a permit. */
    void begin() {
        waitingCall = null;
        since = gate.controller.now();
        if (holder != null) {
            holder.countConnection(1);
        }
        hasPermit.set(true);
        if (closed.get()) {
            releasePermit();
        }
    }

    /** Joins the gate's queue. It does not block: {@link #ready} completes when the wait is over. */
    void await(@Nullable Call call, boolean blocks, int reserve, long timeoutNanos) {
        OverloadController controller = gate.controller;
        waitingCall = call;
        long now = controller.now();
        Sheddable sheddable = ticket != null && call != null ? ticket.sheddable(call, blocks) : Sheddable.NEVER;
        controller.identify(ticket);
        QueuedCall waiter =
                new QueuedCall(ticket, share, sheddable, blocks, reserve, depth > 0, controller.callers, now);
        boolean enforcing = ticket == null ? controller.mode() == Mode.ENFORCE : ticket.flow.isEnforcing();
        if (ticket != null
                && ticket.enclosingRank != null
                && waiter.sheddable == Sheddable.ALWAYS
                && gate.refusesOptionalPart(ticket.rank, now)) {
            OverloadedException refused = ticket.flow.refusal(ticket, gate);
            unpublished = refused;
            ready = refused == null ? READY : CompletableFuture.failedFuture(refused);
            return;
        }
        DeadlineScope deadline = call == null ? null : call.deadline();
        long maxWait = Math.min(timeoutNanos, waiter.maxWaitNanos(deadline, gate.holdNanos()));
        queued = waiter;
        if (ticket != null) {
            ticket.countWait(1);
        }
        // Join before the timer starts, because a waiter whose wait ends before it joins would never leave the queue.
        controller.join(gate, waiter);
        Runnable cancel = enforcing ? controller.time.schedule(maxWait, () -> waiter.signal.complete(null)) : () -> {};
        CompletableFuture<?> ended = waiter.signal.thenRun(() -> {
            cancel.run();
            if (ticket != null) {
                ticket.countWait(-1);
                ticket.excludeFromLatency(controller.now() - now);
            }
            if (gate.endWait(waiter)) {
                begin();
            } else if (!closed.get()) {
                fail(waiter, deadline, maxWait == timeoutNanos);
            }
        });
        // In shadow mode the call goes on at once. Its waiter stays in the queue only to show what would have happened.
        if (enforcing) {
            ready = blocks
                    ? ended
                    : ended.whenCompleteAsync((none, error) -> {}, task -> controller.time.execute(share, task));
        }
    }

    private void fail(QueuedCall waiter, @Nullable DeadlineScope deadline, boolean poolTimedOut) {
        LimitedResource cause = waiter.dismissedFor;
        if (cause == null && poolTimedOut) {
            throw new CompletionException(new TimeoutException());
        }
        if (cause == null && deadline != null && !waiter.leavesBeforeDeadline()) {
            throw deadline.exceeded(null);
        }
        OverloadedException refused = ticket == null ? null : ticket.flow.refusal(ticket, cause == null ? gate : cause);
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
        QueuedCall waiter = queued;
        if (waiter != null) {
            waiter.signal.complete(null);
        }
        releasePermit();
        OverloadedException refusal = unpublished;
        if (refusal != null && ticket != null) {
            unpublished = null;
            ticket.flow.publish(refusal);
            Call refused = waitingCall;
            if (refused != null) {
                CallState.of(refused).reportRefusal(refusal);
            }
        }
    }

    private void releasePermit() {
        if (hasPermit.compareAndSet(true, false)) {
            gate.recordHold((double) (gate.controller.now() - since));
            if (holder != null) {
                holder.countConnection(-1);
            }
            share.add(-1);
            gate.release();
        }
    }
}
