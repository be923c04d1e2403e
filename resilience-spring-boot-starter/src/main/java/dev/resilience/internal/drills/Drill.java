package dev.resilience.internal.drills;

import dev.resilience.core.Deadline;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.drills.InjectedFaultException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Stands innermost, where the dependency does, so that every guard sees its delay or failure as the real thing. */
public final class Drill extends LiveSettings<DrillSettings> implements Policy {
    private static final Schema<DrillSettings> SCHEMA = new Schema<>(DrillSettings.class);

    private final BooleanSupplier unreached;

    private Drill(Engine engine, String name, BooleanSupplier unreached) {
        super(engine::publish, "faults." + name, SCHEMA, Map.of());
        this.unreached = unreached;
    }

    /** Gives each name one drill. Where this is not called, no plan holds one. */
    public static void addToEveryGuard(Engine engine, Predicate<String> onlyRulesUse) {
        Map<String, Drill> drills = new HashMap<>();
        engine.watch(guard -> guard.addCompanion(new Policy.Placed(
                Policy.Placed.INNERMOST, drills.computeIfAbsent(Names.squash(guard.name()), absent -> {
                    Drill drill = new Drill(engine, guard.name(), () -> onlyRulesUse.test(guard.name()));
                    engine.addSection(drill);
                    return drill;
                }))));
    }

    @Override
    public Duration longestChange() {
        return Duration.ofHours(1);
    }

    @Override
    protected void checkRequest(DrillSettings next) {
        if (next.active() && unreached.getAsBoolean()) {
            throw new IllegalArgumentException(
                    key() + ": only HTTP rules use this name, and a drill does not reach them."
                            + " Drill a guard on a method that the requests call.");
        }
    }

    public boolean isActive() {
        return settings().active();
    }

    @Override
    public Decision acquire(Call call) {
        DrillSettings settings = settings();
        if (!settings.active()
                || ThreadLocalRandom.current().nextDouble(100)
                        >= settings.share().value()) {
            return Decision.PASS;
        }
        call.setStarted(true);
        long delay = call.limitWait(settings.delay().toNanos());
        return delay <= 0
                ? strike(call, settings)
                : new Decision.Wait(delay, () -> strike(call, settings), () -> {
                    call.fail(Objects.requireNonNullElseGet(late(call), CancellationException::new));
                    return Decision.DONE;
                });
    }

    private Decision strike(Call call, DrillSettings settings) {
        RuntimeException late = late(call);
        if (late == null && !settings.fail()) {
            return Decision.PASS;
        }
        return new Decision.Instead(ignored -> {
            throw late != null ? late : new InjectedFaultException(key());
        });
    }

    private static @Nullable RuntimeException late(Call call) {
        Deadline deadline = call.deadline();
        return deadline != null && deadline.isExpired() ? deadline.exceeded(null) : null;
    }
}
