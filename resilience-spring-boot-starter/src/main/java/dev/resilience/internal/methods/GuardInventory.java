package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Answers which methods, rules and routes use which guards. Queries take {@link GuardCompiler}'s lock. */
public final class GuardInventory {
    private final Engine engine;
    private final SettingsTree tree;
    private final GuardUsages usages;
    private final RuleUsages ruleUsages;
    private final Supplier<StatedSettings> settings;
    private final Lock lock;

    GuardInventory(
            Engine engine,
            SettingsTree tree,
            GuardUsages usages,
            RuleUsages ruleUsages,
            Supplier<StatedSettings> settings,
            Lock lock) {
        this.engine = engine;
        this.tree = tree;
        this.usages = usages;
        this.ruleUsages = ruleUsages;
        this.settings = settings;
        this.lock = lock;
    }

    /**
     * Whether any {@code Mono} or {@code Flux} method has a timeout, a retry or a priority, which its JDBC calls must
     * be able to see.
     */
    public boolean watchesJdbcInPublishers() {
        return anyMethod(method -> method.shape.isPublisher()
                && Stream.of(Kind.TIMEOUT, Kind.RETRY, Kind.FEATURE).anyMatch(method::hasGuard));
    }

    /** Whether any guard may run outside a publisher, where it cannot read the caller from Reactor's context. */
    public boolean guardsPlainCalls() {
        return tree.entries().values().stream().anyMatch(UnusedEntries::isStandalone)
                || anyMethod(method -> !method.shape.isPublisher());
    }

    /** Whether only HTTP rules use the guards of this name. */
    public boolean onlyRulesUse(String name) {
        return GuardKind.all().stream()
                .flatMap(kind -> engine.find(kind, name).stream())
                .allMatch(guard -> {
                    List<String> users = methodsOf(guard);
                    return !guard.settings().standalone()
                            && !users.isEmpty()
                            && users.stream().allMatch(user -> user.startsWith(GuardCompiler.RULE));
                });
    }

    /** Whether an annotation or a pointcut puts the guard on this method of a bean of this type. */
    public boolean isOnMethod(NamedGuard<?> guard, Class<?> type, Method method) {
        SettingsTree.Id id = SettingsTree.Id.of(guard.kind(), guard.name());
        return locked(() -> usages.usesOf(id)
                .map(GuardUsage.Use::method)
                .anyMatch(each -> type.isAssignableFrom(each.type)
                        && each.method.getName().equals(method.getName())
                        && Arrays.equals(each.method.getParameterTypes(), method.getParameterTypes())));
    }

    /** The methods, rules and routes that a guard applies to. */
    public List<String> methodsOf(NamedGuard<?> guard) {
        SettingsTree.Id id = SettingsTree.Id.of(guard.kind(), guard.name());
        return locked(() -> Stream.concat(
                        usages.describe(id, own -> settings.get().ofMethod(own, Map.of())), ruleUsages.describe(id))
                .toList());
    }

    /** The settings that each guard would have if the application had started with this tree. */
    public Map<NamedGuard<?>, Map<String, SettingValue>> statedUnder(SettingsTree other) {
        StatedSettings under = new StatedSettings(other, usages);
        return locked(() -> {
            Map<NamedGuard<?>, Map<String, SettingValue>> stated = new LinkedHashMap<>();
            usages.forEach((id, usage) ->
                    engine.find(usage.kind, usage.name).ifPresent(guard -> stated.put(guard, under.ofGuard(id))));
            return stated;
        });
    }

    private boolean anyMethod(Predicate<GuardedMethod> test) {
        return locked(() -> usages.methods().anyMatch(test));
    }

    private <T> T locked(Supplier<T> query) {
        lock.lock();
        try {
            return query.get();
        } finally {
            lock.unlock();
        }
    }
}
