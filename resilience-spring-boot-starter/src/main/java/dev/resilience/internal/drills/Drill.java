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
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Injects delays and failures. It is the innermost policy, so every guard treats them as coming from the dependency.
 */
public final class Drill extends LiveSettings<DrillSettings> implements Policy {
    private static final Schema<DrillSettings> SCHEMA = new Schema<>(DrillSettings.class);

    private final BooleanSupplier usedOnlyByHttpRules;

    private Drill(Engine engine, String name, BooleanSupplier usedOnlyByHttpRules) {
        super(engine::publish, "faults." + name, SCHEMA, Map.of());
        this.usedOnlyByHttpRules = usedOnlyByHttpRules;
    }

    /** Creates one drill for each guard name. Unless this is called, no plan contains a drill. */
    public static void addToEveryGuard(Engine engine, Predicate<String> onlyRulesUse) {
        Map<String, Drill> drills = new HashMap<>();
        engine.watch(guard -> guard.addCompanion(new Policy.Placed(
                Policy.Placed.INNERMOST, drills.computeIfAbsent(Names.squash(guard.name()), absent -> {
                    Drill drill = new Drill(engine, guard.name(), () -> onlyRulesUse.test(guard.name()));
                    engine.addSection(drill);
                    return drill;
                }))));
        engine.watchRemovals(removed -> {
            if (engine.guards().noneMatch(guard -> Names.same(guard.name(), removed.name()))) {
                Optional.ofNullable(drills.remove(Names.squash(removed.name()))).ifPresent(engine::remove);
            }
        });
    }

    @Override
    public Duration longestChange() {
        return Duration.ofHours(1);
    }

    @Override
    protected void checkRequest(DrillSettings next) {
        if (next.active() && usedOnlyByHttpRules.getAsBoolean()) {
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
                ? injectFailure(call, settings)
                : new Decision.Wait(delay, () -> injectFailure(call, settings), () -> {
                    call.fail(Objects.requireNonNullElseGet(deadlineExceeded(call), CancellationException::new));
                    return Decision.DONE;
                });
    }

    private Decision injectFailure(Call call, DrillSettings settings) {
        RuntimeException exceeded = deadlineExceeded(call);
        if (exceeded == null && !settings.fail()) {
            return Decision.PASS;
        }
        return new Decision.Instead(ignored -> {
            throw exceeded != null ? exceeded : new InjectedFaultException(key());
        });
    }

    private static @Nullable RuntimeException deadlineExceeded(Call call) {
        Deadline deadline = call.deadline();
        return deadline != null && deadline.isExpired() ? deadline.exceeded(null) : null;
    }
}
