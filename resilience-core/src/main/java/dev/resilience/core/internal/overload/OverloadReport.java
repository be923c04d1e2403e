package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.OverloadControl;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tracks which priorities are being refused and at which resources, and announces changes. */
final class OverloadReport {
    /** A priority is reported as shed for this long after its last refusal. */
    private static final long REPORT_FOR_NANOS = 2_000_000_000;

    private static final long CHECK_NANOS = 100_000_000;

    /** The most names in one list of a log line. */
    private static final int MAX_NAMES = 5;

    private static final class Refusals {
        final Map<String, LongAdder> byFlow = new ConcurrentHashMap<>();
        volatile long at;
    }

    private record Latest(LimitedResource resource, long at) {}

    private final OverloadController controller;
    private final Consumer<OverloadControl.Status> onChange;
    private final Map<LimitedResource, Refusals> refusals = new ConcurrentHashMap<>();
    private final AtomicReferenceArray<@Nullable Latest> latest = new AtomicReferenceArray<>(Priority.values().length);
    private final AtomicBoolean checking = new AtomicBoolean();
    private final StatusFilter filter = new StatusFilter();
    private OverloadControl.Status status = OverloadControl.Status.NONE;

    OverloadReport(OverloadController controller, Consumer<OverloadControl.Status> onChange) {
        this.controller = controller;
        this.onChange = onChange;
    }

    void refused(LimitedResource resource, Flow flow, Priority priority) {
        long now = controller.now();
        Refusals counts = refusals.computeIfAbsent(resource, absent -> new Refusals());
        counts.at = now;
        counts.byFlow.computeIfAbsent(flow.label, absent -> new LongAdder()).increment();
        latest.set(priority.ordinal(), new Latest(resource, now));
        keepChecking();
    }

    /** Listeners can be slow, as the first log line is. So they are never called on a call's thread. */
    private void keepChecking() {
        if (!checking.get() && checking.compareAndSet(false, true)) {
            controller.time.schedule(CHECK_NANOS, () -> controller.time.execute(this::check));
        }
    }

    private void check() {
        OverloadControl.Status now = status();
        OverloadControl.Status announcement = filter.update(now, controller.now());
        if (announcement != null) {
            onChange.accept(announcement);
        }
        checking.set(false);
        if (!refusals.isEmpty() || !now.equals(OverloadControl.Status.NONE)) {
            keepChecking();
        }
    }

    synchronized OverloadControl.Status status() {
        long now = controller.now();
        refusals.values().removeIf(counts -> now - counts.at > REPORT_FOR_NANOS);
        List<String> stalled = controller.flows.stream()
                .filter(flow -> refusals.containsKey(flow) && flow.isStalled(now))
                .map(flow -> flow.label)
                .toList();
        for (Priority priority : Priority.values()) {
            Latest last = latest.get(priority.ordinal());
            if (last != null
                    && now - last.at <= REPORT_FOR_NANOS
                    && !(last.resource instanceof Flow flow && flow.isStalled(now))) {
                String reason = priority == status.shedding() ? status.reason() : describe(resourceOf(last.resource));
                status = new OverloadControl.Status(priority, reason, stalled);
                return status;
            }
        }
        status = new OverloadControl.Status(null, "", stalled);
        return status;
    }

    List<OverloadControl.Resource> resources() {
        return Stream.concat(controller.busyGates.stream(), refusals.keySet().stream())
                .distinct()
                .map(this::resourceOf)
                .sorted(Comparator.comparing(OverloadControl.Resource::name))
                .toList();
    }

    private OverloadControl.Resource resourceOf(LimitedResource resource) {
        Map<String, Long> refused = new TreeMap<>();
        Refusals counts = refusals.get(resource);
        if (counts != null) {
            counts.byFlow.forEach((flow, count) -> refused.put(flow, count.sum()));
        }
        return new OverloadControl.Resource(
                resource.name(),
                resource.capacity(),
                new TreeMap<>(resource.holdersByFlow()),
                new TreeMap<>(resource.waitersByFlow()),
                refused);
    }

    private static String describe(OverloadControl.Resource resource) {
        return resource.name() + " is full at " + resource.limit() + ". Held by: " + list(resource.holders())
                + ". Waiting: " + list(resource.waiters()) + ". Refused: " + list(resource.refused());
    }

    private static String list(Map<String, ? extends Number> counts) {
        String largest = counts.entrySet().stream()
                .sorted(Comparator.comparingLong(each -> -each.getValue().longValue()))
                .limit(MAX_NAMES)
                .map(each -> each.getKey() + " " + each.getValue())
                .collect(Collectors.joining(", "));
        return counts.isEmpty() ? "none" : counts.size() > MAX_NAMES ? largest + " and others" : largest;
    }
}
