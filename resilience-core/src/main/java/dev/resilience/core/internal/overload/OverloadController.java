package dev.resilience.core.internal.overload;

import dev.resilience.core.Event;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Schema;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Overload control for one service. It creates the gates, and holds the state that they share. */
public final class OverloadController extends LiveSettings<SheddingSettings> implements OverloadControl {
    private static final String KEY = "shedding";

    final TimeSource time;
    final Host host;
    final List<Flow> flows = new CopyOnWriteArrayList<>();

    /** The gates that have waiters. */
    final Set<SheddingGate> busyGates = ConcurrentHashMap.newKeySet();

    final CallerTable callers = new CallerTable();
    final DelayBoard delays;
    final ServerThreads threads;
    final OverloadReport report;
    private final Engine engine;
    private volatile @Nullable QueueProbe probe;
    private final AtomicInteger prioritized = new AtomicInteger();

    public OverloadController(Engine engine) {
        super(engine::publish, KEY, new Schema<>(SheddingSettings.class), Map.of());
        this.engine = engine;
        time = engine.time();
        host = engine.host();
        delays = new DelayBoard();
        threads = new ServerThreads(this);
        report = new OverloadReport(this, this::announce);
    }

    long now() {
        return time.nanos();
    }

    @Override
    public Admission admission(String name, String label, Enforcer enforcer, LongAdder shed) {
        Flow flow = new Flow(this, name, label, enforcer.and(this::mode), shed);
        flows.add(flow);
        return new FlowAdmission(this, flow);
    }

    @Override
    public PoolGate pool(String name, IntSupplier size, IntSupplier users) {
        return new ConnectionGate(this, name, size, users);
    }

    @Override
    public void limitThreads(int count, Executor executor) {
        threads.limitTo(count, executor);
    }

    @Override
    public void countThread(int change) {
        threads.count(change);
    }

    @Override
    public void watch(Executor executor) {
        probe = new QueueProbe(executor, time);
    }

    long serverDelay(long now) {
        QueueProbe watched = probe;
        return watched == null ? 0 : watched.delay(now);
    }

    /** Counts a request as its caller's. Call it again later, because the user may have become known since. */
    void identify(@Nullable Ticket ticket) {
        Request request = ticket == null ? null : ticket.root.request;
        if (ticket != null && request != null && !Objects.equals(request.knownCaller(), ticket.root.caller)) {
            countFor(ticket.root, request.knownCaller());
            if (ticket.root.ended) { // This is work on another thread, and the request has ended.
                countFor(ticket.root, null);
            }
        }
    }

    void end(Ticket root) {
        root.ended = true;
        if (root.caller != null) {
            countFor(root, null);
        }
    }

    private void countFor(Ticket root, @Nullable String caller) {
        callers.count(caller, 1);
        callers.count(root.replaceCaller(caller), -1);
    }

    void join(SheddingGate gate, QueuedCall queued) {
        if (queued.ticket != null) {
            queued.ticket.waitedAt = gate;
        }
        gate.join(queued);
        if (queued.holdsServerThread && !queued.signal.isDone()) {
            threads.boundWaiters(queued.since);
        }
    }

    @Override
    public void expectPriorities() {
        prioritized.incrementAndGet();
    }

    @Override
    public void withdrawPriorities() {
        prioritized.decrementAndGet();
    }

    @Override
    public boolean inUse() {
        return prioritized.get() > 0 && mode() != Mode.OFF;
    }

    @Override
    public Status status() {
        return mode() == Mode.OFF ? Status.NONE : report.status();
    }

    @Override
    public int waiting() {
        return busyGates.stream().mapToInt(SheddingGate::waiting).sum();
    }

    @Override
    public List<Resource> resources() {
        return report.resources();
    }

    private void announce(Status status) {
        String shadow = mode() == Mode.SHADOW ? " (shadow mode: nothing is refused)" : "";
        engine.publish(Event.Type.STATE_CHANGED, KEY, status.describe() + shadow, null);
    }
}
