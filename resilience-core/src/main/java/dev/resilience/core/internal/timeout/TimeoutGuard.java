package dev.resilience.core.internal.timeout;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.internal.engine.DetachedExecutor;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;

/** Gives each attempt a deadline, which the driver enforces. */
public final class TimeoutGuard extends NamedGuard<TimeoutSettings> {

    private static final System.Logger LOG = System.getLogger(TimeoutGuard.class.getName());

    private final AtomicBoolean warned = new AtomicBoolean();
    private final AtomicBoolean closesWithEngine = new AtomicBoolean();
    private final LongAdder inTime = counter("in-time");
    private final LongAdder timedOut = counter("timed-out");
    private final LongAdder refused = counter("refused");
    private final DetachedExecutor detachedExecutor;

    private TimeoutGuard(GuardKind.Definition definition) {
        super(definition);
        detachedExecutor = new DetachedExecutor(name());
    }

    @Override
    protected List<Policy.Placed> policies(TimeoutSettings own, CallSite site) {
        if (settings().detach() && site.isAsynchronous()) {
            throw new IllegalArgumentException(
                    "detach is for methods that block. A future's or a publisher's work is on another thread already, so remove detach.");
        }
        // The engine never removes such a task, so a timeout registers one only if it detaches.
        if (settings().detach() && !closesWithEngine.getAndSet(true)) {
            engine.onClose(detachedExecutor::close);
        }
        return List.of(new Policy.Placed(Kind.TIMEOUT, 0, this::acquire));
    }

    private Decision acquire(Call current) {
        CallState call = CallState.of(current);
        TimeoutSettings settings = settings();
        long allowed = settings.duration().toNanos();
        if (!enforcer.isEnforcing()) {
            AttemptDeadline shadowDeadline =
                    new AttemptDeadline(engine.time(), call.admissionTime(), name(), allowed, false, null);
            return (Permit) ended -> {
                (shadowDeadline.isExpired() ? enforcer.shadowed() : inTime).increment();
                return Decision.DONE;
            };
        }
        boolean detached = settings.detach() && call.holdsThread();
        if (detached) {
            if (engine.host().inTransaction()) {
                throw new IllegalStateException(key() + ": detach would run this call on another thread, outside its"
                        + " caller's open transaction. Call it before or after that transaction, or remove detach.");
            }
            if (!detachedExecutor.tryAcquire(settings.maxDetached())) {
                return refuse(refused, new BulkheadFullException(name()));
            }
            call.detach(detachedExecutor);
        }
        AttemptDeadline outer = call.deadline();
        AttemptDeadline deadline =
                new AttemptDeadline(engine.time(), call.admissionTime(), name(), allowed, false, outer);
        call.setDeadline(deadline, true);
        return (Permit) ended -> {
            call.setDeadline(outer, false);
            if (detached) {
                call.detach(null);
                call.whenWorkEnds(detachedExecutor::release);
            }
            if (call.endsInTime(deadline)) {
                inTime.increment();
            } else {
                timedOut.increment();
                warnIfCutShort(deadline);
            }
            return Decision.DONE;
        };
    }

    private void warnIfCutShort(AttemptDeadline own) {
        AttemptDeadline outer = own.earlierOuter();
        if (outer != null && !outer.guard().equals(name()) && !warned.getAndSet(true)) {
            LOG.log(
                    Level.WARNING,
                    "The timeout " + own + " was cut short by the timeout " + outer + " around it, which left no time"
                            + " for a retry or a fallback. If this is usual, shorten the inner timeout or lengthen the outer one. This is logged once.");
        }
    }

    @Override
    public Map<String, Object> state() {
        return Map.of("detached", detachedExecutor.running());
    }

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.TIMEOUT.key(), TimeoutSettings.class, TimeoutGuard::new);
        }
    }
}
