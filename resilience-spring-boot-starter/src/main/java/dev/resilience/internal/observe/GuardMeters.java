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
        Gauge.builder("resilience.degradation.level", () -> priorityCount("level"))
                .description("How many priorities the level switches off")
                .register(meters);
        Gauge.builder("resilience.degradation.read.only", () -> priorityCount("read-only"))
                .description("How many priorities have their writes stopped by read-only mode")
                .register(meters);
        Gauge.builder(
                        "resilience.shedding.level",
                        () -> engine.overload().status().level())
                .description("How many priorities are being shed because of overload")
                .register(meters);
        Gauge.builder(
                        "resilience.shedding.stalled",
                        () -> engine.overload().status().stalled().size())
                .description("How many features are held back because they have stopped answering")
                .register(meters);
        Gauge.builder("resilience.shedding.waiting", () -> engine.overload().waiting())
                .description("How many calls wait for a connection or for their feature's window")
                .register(meters);
        Gauge.builder("resilience.changes.active", changes::count)
                .description("How many settings are changed at run time")
                .register(meters);
        Gauge.builder("resilience.changes.skipped", () -> changes.skipped().size())
                .description("How many stored changes are skipped on this instance")
                .register(meters);
        Gauge.builder(
                        "resilience.drills.active",
                        () -> engine.sections()
                                .filter(each -> each instanceof Drill drill && drill.isActive())
                                .count())
                .description("How many guards have a fault drill running")
                .register(meters);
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
