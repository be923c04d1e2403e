package dev.resilience.core.internal.overload;

import dev.resilience.core.OverloadedException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Outcome;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** One feature or route, and its gate, whose limit is a {@link CongestionWindow}. */
final class Flow extends SheddingGate {
    /** A refusal asks for a pause of one to this many seconds, at random, so that clients do not all return at once. */
    private static final int MAX_RETRY_AFTER_SECONDS = 3;

    final String label;
    final FlowShare share;
    final CongestionWindow window;
    final RouteHistory history = new RouteHistory();

    /** Its calls that are waiting at other gates. */
    private final AtomicInteger waitingElsewhere = new AtomicInteger();

    /** Whether its route's rule has been removed. */
    volatile boolean closed;

    /** When one of its calls was last held up by another gate, or its permit by a pause. */
    private volatile long heldUpAt;

    private final String guard;
    private final Enforcer enforcer;
    private final LongAdder shed;

    Flow(OverloadController controller, String guard, String label, Enforcer enforcer, LongAdder shed) {
        super(controller, CongestionWindow.FIRST_SIZE);
        this.guard = guard;
        this.label = label;
        this.enforcer = enforcer;
        this.shed = shed;
        share = new FlowShare(label);
        heldUpAt = controller.now() - StallDetector.LONG_NANOS;
        window = new CongestionWindow(this, controller.delays, controller.now());
    }

    boolean isEnforcing() {
        return enforcer.isEnforcing();
    }

    /** Whether a route's requests spend measurable time outside features. */
    boolean worksOutsideFeatures() {
        return window.baseline.isMeasured() && (!history.callsFeatures || window.baseline.get() > Rank.NOISE_NANOS);
    }

    /** For reports. A flow that is only crowded out gives no answers either, but its calls keep meeting other gates. */
    boolean isStalled(long now) {
        return now - heldUpAt > StallDetector.LONG_NANOS && window.isStalled(now);
    }

    /** How many of its calls are running, and not waiting at another gate. */
    int running() {
        return inside() - waitingElsewhere.get();
    }

    /** One of its calls has begun (1) or ended (-1) a wait at another gate. */
    void countWaitElsewhere(int change) {
        waitingElsewhere.addAndGet(change);
        heldUpAt = controller.now();
    }

    Decision refuse(Ticket ticket, LimitedResource cause) {
        return enforcer.refuse(shed, report(ticket, cause));
    }

    /**
     * Like {@link #refuse}, for a gate that is not a policy. It returns null in shadow mode. {@link #publish} must
     * follow.
     */
    @Nullable
    OverloadedException refusal(Ticket ticket, LimitedResource cause) {
        OverloadedException refusal = report(ticket, cause);
        return enforcer.refuses(shed) ? refusal : null;
    }

    void publish(OverloadedException refusal) {
        enforcer.publish(refusal);
    }

    private OverloadedException report(Ticket ticket, LimitedResource cause) {
        Priority priority = ticket.rank.priority;
        ticket.refusedAt = isEnforcing() ? Objects.requireNonNullElse(ticket.waitedAt, this) : null;
        controller.report.refused(cause, this, priority);
        long retryAfter = TimeUnit.SECONDS.toNanos(ThreadLocalRandom.current().nextInt(1, MAX_RETRY_AFTER_SECONDS + 1));
        return new OverloadedException(guard, priority, retryAfter);
    }

    /** Measures a call that has ended, and gives its permit back. */
    void finish(Ticket ticket, Outcome outcome, boolean blocked, long now) {
        if (outcome != Outcome.CANCELLED && !ticket.isFeature()) {
            history.record(ticket, outcome);
        }
        long latency = ticket.latency(now);
        boolean newcomer = ticket.rank == Rank.P0 && !controller.callers.wasServed(ticket.root.caller, now);
        Rank rank = newcomer ? Rank.NEWCOMER : ticket.rank;
        boolean fromRequest = ticket.root.request != null;
        window.record(
                rank,
                ticket.start,
                (double) (latency + (fromRequest && ticket.isFeature() ? controller.serverDelay(now) : 0)),
                outcome,
                blocked,
                now);
        long pause = window.pauseAfter(latency);
        if (pause > 0 || outcome == Outcome.REFUSED) {
            heldUpAt = now + pause;
        }
        if (pause > 0) {
            controller.time.schedule(pause, this::release);
        } else {
            release();
        }
    }

    @Override
    FlowShare shareOf(@Nullable Ticket ticket) {
        return share;
    }

    @Override
    protected double holdNanos() {
        // Until the baseline is known, no queue counts as standing.
        return window.baseline.isMeasured() ? window.baseline.get() : Double.POSITIVE_INFINITY;
    }

    /** This wait is short, because a call may have to wait again at the bottleneck. */
    @Override
    protected double maxStandingWaitNanos() {
        return Math.max(STANDING_WAIT_SHARE * STANDING_NANOS, holdNanos());
    }

    @Override
    protected boolean isGrowing(long now) {
        return !window.isHoldingBack(now) && 2 * waitingElsewhere.get() < inside();
    }

    @Override
    protected boolean delaysImportantWork(long now) {
        return controller.delays.delayAbove(Rank.NONE, now) > 0;
    }

    @Override
    protected void tick(long now) {
        window.tick(now);
    }

    @Override
    public String name() {
        return "the concurrency limit of " + label;
    }

    @Override
    public int capacity() {
        return limit();
    }

    @Override
    public Map<String, Integer> holdersByFlow() {
        return Map.of(label, inside());
    }
}
