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

/**
 * What overload control knows about one request, or one call of a feature. Tickets nest as calls do. The outermost
 * ticket, the root, also holds the state of the whole request or job.
 */
final class Ticket implements CallContext.Admitted {
    private static final AtomicLongFieldUpdater<Ticket> EXCLUDED =
            AtomicLongFieldUpdater.newUpdater(Ticket.class, "excluded");

    private static final AtomicReferenceFieldUpdater<Ticket, @Nullable String> CALLER =
            AtomicReferenceFieldUpdater.newUpdater(Ticket.class, String.class, "caller");

    private static final AtomicIntegerFieldUpdater<Ticket> CONNECTIONS =
            AtomicIntegerFieldUpdater.newUpdater(Ticket.class, "connections");

    final Flow flow;
    final @Nullable Ticket parent;
    final Ticket root;
    final Thread thread = Thread.currentThread();
    final boolean hasFallback;
    final boolean exempt;

    /** If this call is an optional part of more important work, the rank of that work. Otherwise null. */
    final @Nullable Rank enclosingRank;

    volatile Rank rank;
    long start;
    OverloadControl.@Nullable Feature feature;

    @Nullable
    SheddingGate waitedAt;

    @Nullable
    SheddingGate refusedAt;

    /** Whether it has a permit from its flow's gate. If not, its time counts for the call around it. */
    boolean gated;

    /** The lease of the last connection that it borrowed. */
    volatile @Nullable ConnectionLease lease;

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
    private volatile long excluded;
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
        Rank around = parent == null ? rank : parent.rank.orHigher(root.reached);
        this.enclosingRank = around.outranks(rank) && around != Rank.NONE ? around : null;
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

    /** A fallback has no fallback of its own. So the fallback of an optional part runs as the enclosing work. */
    @Override
    public @Nullable Ticket beginFallback() {
        inFallback = true;
        return enclosingRank == null ? this : parent;
    }

    /** Whether a feature around this call has been admitted with the same or a lower priority. */
    boolean isCoveredByParent() {
        for (Ticket each = parent; each != null; each = each.parent) {
            if (each.isFeature() && !each.rank.outranks(rank)) {
                return true;
            }
        }
        return false;
    }

    /** Records in the root which features and priorities its request or job has called. */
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
        ConnectionLease held = lease;
        return held == null ? null : held.gate;
    }

    @Nullable
    String replaceCaller(@Nullable String next) {
        return CALLER.getAndSet(this, next);
    }

    boolean isFeature() {
        return parent != null || request == null;
    }

    /** The ticket that counts this thread's connections. A connection can outlast a feature, as with open-in-view. */
    @Nullable
    Ticket outermostOnThisThread() {
        Ticket outer = parent == null ? null : parent.outermostOnThisThread();
        return outer == null && thread.equals(Thread.currentThread()) ? this : outer;
    }

    void countConnection(int change) {
        CONNECTIONS.addAndGet(this, change);
    }

    /** Such a call must not wait at a flow's gate, because the calls inside may be waiting for its connection. */
    boolean holdsConnection() {
        return connections > 0 || (parent != null && parent.holdsConnection());
    }

    /** Whether this work only inherited the ticket, from a request or feature that does not wait for it. */
    boolean isOrphaned(Call call, boolean blocks) {
        return (root.ended && blocks && call.deadline() == null)
                || !Objects.equals(call.attached(OverloadControl.Background.class), root.background);
    }

    boolean holdsServerThread() {
        return root.request != null && !root.ended && root.thread.equals(Thread.currentThread());
    }

    Sheddable sheddable(Call call, boolean blocks) {
        boolean orphaned = isOrphaned(call, blocks);
        boolean usesFallback = hasFallback && !inFallback && !orphaned;
        // A later dispatch of a request has its own root, so check the request for writes too.
        Request current = root.background == null ? call.request() : null;
        boolean written = hasWritten() || (current != null && current.hasWritten());
        if (exempt || (written && !(usesFallback && parent != null && root.writes == writesAtStart))) {
            return Sheddable.NEVER;
        }
        boolean background =
                orphaned || root.background != null || (blocks && current == null && call.deadline() == null);
        if (background && !flow.controller.host.isBacklogged() && !(rank == Rank.P3 && usesFallback)) {
            return Sheddable.WHEN_QUEUE_IS_FULL;
        }
        return rank == Rank.NONE ? Sheddable.FOR_IMPORTANT_WORK : Sheddable.ALWAYS;
    }

    /** Leaves time that was spent at a gate, or inside another flow, out of this call's latency. */
    void excludeFromLatency(long nanos) {
        if (gated) {
            EXCLUDED.addAndGet(this, nanos);
        } else if (parent != null) {
            parent.excludeFromLatency(nanos);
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
        return Math.max(0, now - start - excluded);
    }
}
