package dev.resilience.internal.observe;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.drills.Drill;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Meters that read the guards' own counts when they are scraped, and so cost a call nothing. */
public final class GuardMeters implements MeterBinder {
    private final Engine engine;
    private final ChangeService changes;

    public GuardMeters(Engine engine, ChangeService changes) {
        this.changes = changes;
        this.engine = engine;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        new TrafficMeters(engine.traffic()).bindTo(meters);
        // A guard may be defined during a call, and a registry runs the application's filters and listeners.
        Observers observers = new Observers("Could not register a guard's meters");
        Map<NamedGuard<?>, List<Meter>> byGuard = new ConcurrentHashMap<>();
        engine.watchRemovals(guard -> Objects.requireNonNullElse(byGuard.remove(guard), List.<Meter>of())
                .forEach(meter -> observers.run(() -> meters.remove(meter))));
        engine.watch(guard ->
                observers.run(() -> bind(guard, meters, byGuard.computeIfAbsent(guard, absent -> new ArrayList<>()))));
        gauge(
                meters,
                "resilience.degradation.level",
                "How many priorities the level switches off",
                () -> priorityCount("level"));
        gauge(
                meters,
                "resilience.degradation.read.only",
                "How many priorities have their writes stopped by read-only mode",
                () -> priorityCount("read-only"));
        gauge(
                meters,
                "resilience.shedding.level",
                "How many priorities are being shed because of overload",
                () -> engine.overload().status().level());
        gauge(
                meters,
                "resilience.shedding.stalled",
                "How many features are held back because they have stopped answering",
                () -> engine.overload().status().stalled().size());
        gauge(
                meters,
                "resilience.shedding.waiting",
                "How many calls wait for a connection or for their feature's window",
                () -> engine.overload().waiting());
        gauge(meters, "resilience.changes.active", "How many settings are changed at run time", changes::count);
        gauge(
                meters,
                "resilience.changes.skipped",
                "How many stored changes are skipped on this instance",
                () -> changes.skipped().size());
        gauge(
                meters,
                "resilience.drills.active",
                "How many guards have a fault drill running",
                () -> engine.sections()
                        .filter(each -> each instanceof Drill drill && drill.isActive())
                        .count());
    }

    private static void gauge(MeterRegistry meters, String name, String description, Supplier<Number> value) {
        Gauge.builder(name, value).description(description).register(meters);
    }

    /** How many priorities a switch covers. */
    private int priorityCount(String setting) {
        return List.of("none", "P3", "P2", "P1", "all")
                .indexOf(engine.switches().text(setting));
    }

    private static void bind(NamedGuard<?> guard, MeterRegistry meters, List<Meter> registered) {
        Tags tags = Tags.of("kind", guard.kind().key(), "name", guard.name());
        guard.counts()
                .forEach((outcome, count) ->
                        registered.add(FunctionCounter.builder("resilience.calls", count, LongAdder::doubleValue)
                                .description("Calls through a guard, by what it did with them")
                                .tags(tags.and("outcome", outcome))
                                .register(meters)));
        guard.state().forEach((key, value) -> {
            if (value instanceof Number || value instanceof Boolean) {
                String name = "resilience." + guard.kind().key() + "." + Names.kebab(key);
                registered.add(Gauge.builder(
                                name.replace('-', '.'),
                                () -> number(guard.state().get(key)))
                        .tags(tags)
                        .register(meters));
            }
        });
    }

    private static double number(@Nullable Object value) {
        return value instanceof Number number ? number.doubleValue() : Boolean.TRUE.equals(value) ? 1 : 0;
    }
}
