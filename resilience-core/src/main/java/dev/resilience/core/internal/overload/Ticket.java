package dev.resilience.core.internal.overload;

import dev.resilience.core.internal.engine.CallContext;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Request;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** One call of a feature, or one request. The outermost ticket, the root, also holds what concerns the whole request or job. */
final class Ticket implements CallContext.Admitted {
    private static final AtomicLongFieldUpdater<Ticket> EXCUSED =
            AtomicLongFieldUpdater.newUpdater(Ticket.class, "excused");

    private static final AtomicReferenceFieldUpdater<Ticket, @Nullable String> CALLER =
            AtomicReferenceFieldUpdater.newUpdater(Ticket.class, String.class, "caller");

    private static final AtomicIntegerFieldUpdater<Ticket> CONNECTIONS =
            AtomicIntegerFieldUpdater.newUpdater(Ticket.class, "connections");

    /** Whether a call may be refused. */
    enum Refusal {
        ALLOWED,
        /** Work with no priority: only while P0 or P1 work waits for the same resource. */
        FOR_IMPORTANT_WORK,
        /** Work that nobody waits for: only beyond the bound on waiters. */
        AT_THE_BOUND,
        NEVER;

        boolean allows(boolean delaysImportantWork) {
            return this == ALLOWED || (this == FOR_IMPORTANT_WORK && delaysImportantWork);
        }
    }

    final Flow flow;
    final @Nullable Ticket parent;
    final Ticket root;
    final Thread thread = Thread.currentThread();
    final boolean hasFallback;
    final boolean exempt;

    /** If this call is a lesser part of more important work, the rank of that work. Otherwise null. */
    final @Nullable Rank page;

    volatile Rank rank;
    long start;
    OverloadControl.@Nullable Feature feature;

    @Nullable
    SheddingGate waitedAt;

    @Nullable
    SheddingGate refusedAt;

    /** Whether it passed its flow's gate. If not, the call around it answers for its time. */
    boolean gated;

    /** The connection that it holds on its own thread, or without one. */
    volatile ConnectionGate.@Nullable Held lease;

    // Only a root uses these.
    OverloadControl.@Nullable Background background;

    @Nullable
    Request request;

    volatile @Nullable String caller;
    volatile Rank reached = Rank.P3;
    volatile @Nullable Ticket firstFeature;
    volatile boolean severalFeatures;
    volatile int writes;
    volatile boolean ended;

    private final int writesAtStart;
    private volatile long excused;
    private volatile int connections;
    private volatile boolean inFallback;

    Ticket(Flow flow, @Nullable Ticket parent, Rank rank, boolean hasFallback, boolean exempt) {
        this.flow = flow;
        this.parent = parent;
        this.root = parent == null ? this : parent.root;
        this.rank = rank;
        this.hasFallback = hasFallback;
        this.exempt = exempt;
        this.writesAtStart = root.writes;
        Rank around = parent == null ? rank : parent.rank.orBetter(root.reached);
        this.page = around.outranks(rank) && around != Rank.NONE ? around : null;
    }

    /** The nearest ticket of this call or those around it. */
    static @Nullable Ticket of(@Nullable Call call) {
        return call == null ? null : (Ticket) CallState.of(call).ticket();
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only whether it has changed matters.
    public void noteWrite() {
        root.writes++;
    }

    @Override
    public boolean hasWritten() {
        return root.writes > 0;
    }

    /** Nothing answers for a fallback that is refused. So that of a part is its page's work. */
    @Override
    public @Nullable Ticket beginFallback() {
        inFallback = true;
        return page == null ? this : parent;
    }

    /** Whether a feature around this call has been admitted with a priority that is no higher. */
    boolean isCoveredByParent() {
        for (Ticket each = parent; each != null; each = each.parent) {
            if (each.isFeature() && !each.rank.outranks(rank)) {
                return true;
            }
        }
        return false;
    }

    /** Tells the root what its request or job has reached. */
    void noteInRoot() {
        if (rank.outranks(root.reached)) {
            root.reached = rank;
        }
        if (root.firstFeature == null) {
            root.firstFeature = this;
        } else if (root.equals(parent)) {
            root.severalFeatures = true;
        }
    }

    /** The gate of the last pool that it borrowed from. */
    @Nullable
    SheddingGate pool() {
        ConnectionGate.Held held = lease;
        return held == null ? null : held.gate();
    }

    @Nullable
    String replaceCaller(@Nullable String next) {
        return CALLER.getAndSet(this, next);
    }

    boolean isFeature() {
        return parent != null || request == null;
    }

    /** It answers for what the thread borrows, because a connection can outlast a feature, as under open-in-view. */
    @Nullable
    Ticket outermostOnThisThread() {
        Ticket outer = parent == null ? null : parent.outermostOnThisThread();
        return outer == null && thread.equals(Thread.currentThread()) ? this : outer;
    }

    void countConnection(int change) {
        CONNECTIONS.addAndGet(this, change);
    }

    /** Such a call must not wait at a flow's gate, because those inside may be waiting for its connection. */
    boolean holdsConnection() {
        return connections > 0 || (parent != null && parent.holdsConnection());
    }

    /** Whether this work only inherited the ticket, from a request or feature that does not wait for it. */
    boolean isLeftBehind(Call call, boolean blocks) {
        return (root.ended && blocks && call.deadline() == null)
                || !Objects.equals(call.attached(OverloadControl.Background.class), root.background);
    }

    boolean holdsServerThread() {
        return root.request != null && !root.ended && root.thread.equals(Thread.currentThread());
    }

    Refusal refusal(Call call, boolean blocks) {
        boolean leftBehind = isLeftBehind(call, blocks);
        boolean answered = hasFallback && !inFallback && !leftBehind;
        // A later dispatch of a request has a root of its own, so the request is asked too.
        Request current = root.background == null ? call.request() : null;
        boolean written = hasWritten() || (current != null && current.hasWritten());
        if (exempt || (written && !(answered && parent != null && root.writes == writesAtStart))) {
            return Refusal.NEVER;
        }
        boolean unawaited =
                leftBehind || root.background != null || (blocks && current == null && call.deadline() == null);
        if (unawaited && !flow.controller.host.isBacklogged() && !(rank == Rank.P3 && answered)) {
            return Refusal.AT_THE_BOUND;
        }
        return rank == Rank.NONE ? Refusal.FOR_IMPORTANT_WORK : Refusal.ALLOWED;
    }

    /** Takes time that was spent at a gate, or behind another flow's, out of this call's latency. */
    void excuse(long nanos) {
        if (gated) {
            EXCUSED.addAndGet(this, nanos);
        } else if (parent != null) {
            parent.excuse(nanos);
        }
    }

    /** Tells the flows that this call belongs to that it has begun (1) or ended (-1) a wait at another gate. */
    void countWait(int change) {
        for (Ticket each = this; each != null; each = each.parent) {
            if (each.gated) {
                each.flow.countWaitElsewhere(change);
            }
        }
    }

    long latency(long now) {
        return Math.max(0, now - start - excused);
    }
}
