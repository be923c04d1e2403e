package dev.resilience.internal.methods;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.internal.settings.SettingsTree;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Which HTTP rules use each guard, and which guards exist for nothing else. Rules change at run time, and the thread
 * that changes them must not wait for the compiler, so this takes no lock.
 */
public final class RuleUsages {
    private final Set<NamedGuard<?>> onlyForRules = ConcurrentHashMap.newKeySet();
    private final List<Runnable> tasks = new CopyOnWriteArrayList<>();
    private final Engine engine;
    private volatile Map<SettingsTree.Id, List<String>> rules = Map.of();

    public RuleUsages(Engine engine) {
        this.engine = engine;
        engine.watchRemovals(onlyForRules::remove);
    }

    /** Whether only settings keep this guard: no method, route or code has defined it. */
    public boolean isRemovable(NamedGuard<?> guard) {
        return engine.isProvisional(guard) || onlyForRules.contains(guard);
    }

    /** Whether a change or a refresh has created a limit for code to use. */
    public boolean hasCreatedStandalone() {
        return engine.guards()
                .anyMatch(
                        guard -> engine.isProvisional(guard) && guard.settings().standalone());
    }

    void setOnlyForRules(NamedGuard<?> guard, boolean only) {
        if (only) {
            onlyForRules.add(guard);
        } else {
            onlyForRules.remove(guard);
        }
    }

    /** Sets the names of the rules that use each guard. */
    public void replace(Map<SettingsTree.Id, List<String>> byGuard) {
        rules = byGuard;
        tasks.forEach(Runnable::run);
    }

    /** Runs a task that switches something on if a rule needs it: now, and each time before new rules take effect. */
    public void nowAndOnChange(Runnable task) {
        tasks.add(task);
        task.run();
    }

    Stream<String> describe(SettingsTree.Id id) {
        return rules.getOrDefault(id, List.of()).stream().map(rule -> GuardCompiler.RULE + rule);
    }
}
