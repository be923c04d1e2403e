package dev.resilience.observe;

import dev.resilience.changes.Changes;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Names;
import dev.resilience.drills.Drill;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Meters that read the guards' own counts when they are scraped, and so cost a call nothing. */
public final class GuardMeters implements MeterBinder {
    private final Registry registry;
    private final Changes changes;

    public GuardMeters(Registry registry, Changes changes) {
        this.changes = changes;
        this.registry = registry;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        new TrafficMeters(registry.engine().traffic()).bindTo(meters);
        registry.watch(policy -> bind(policy, meters));
        Gauge.builder(
                        "resilience.degradation.level",
                        () -> registry.switches().settings().level().ordinal())
                .description("How many priorities the level switches off")
                .register(meters);
        Gauge.builder(
                        "resilience.degradation.read.only",
                        () -> registry.switches().settings().readOnly().ordinal())
                .description("How many priorities read-only mode stops the writes of")
                .register(meters);
        Gauge.builder(
                        "resilience.shedding.level",
                        () -> registry.shedding().overload().level())
                .description("How many priorities give way to overload")
                .register(meters);
        Gauge.builder(
                        "resilience.shedding.stalled",
                        () -> registry.shedding().overload().stalled().size())
                .description("How many features are held back because they have stopped answering")
                .register(meters);
        Gauge.builder("resilience.changes.active", changes::count)
                .description("How many settings are changed at run time")
                .register(meters);
        Gauge.builder("resilience.changes.skipped", () -> changes.skipped().size())
                .description("How many stored changes do not hold on this instance")
                .register(meters);
        Gauge.builder(
                        "resilience.drills.active",
                        () -> registry.sections()
                                .filter(each -> each instanceof Drill drill && drill.isActive())
                                .count())
                .description("How many guards have a fault drill running")
                .register(meters);
    }

    private static void bind(NamedPolicy<?> policy, MeterRegistry meters) {
        Tags tags = Tags.of("kind", policy.kind().key(), "name", policy.name());
        policy.counts()
                .forEach((outcome, count) -> FunctionCounter.builder("resilience.calls", count, LongAdder::doubleValue)
                        .description("Calls through a guard, by what it did with them")
                        .tags(tags.and("outcome", outcome))
                        .register(meters));
        policy.state().forEach((key, value) -> {
            if (value instanceof Number || value instanceof Boolean) {
                String name = "resilience." + policy.kind().key() + "." + Names.kebab(key);
                Gauge.builder(
                                name.replace('-', '.'),
                                () -> number(policy.state().get(key)))
                        .tags(tags)
                        .register(meters);
            }
        });
    }

    private static double number(@Nullable Object value) {
        return value instanceof Number number ? number.doubleValue() : Boolean.TRUE.equals(value) ? 1 : 0;
    }
}
