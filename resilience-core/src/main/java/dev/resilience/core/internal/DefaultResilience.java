package dev.resilience.core.internal;

import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Listener;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.Resilience;
import dev.resilience.core.internal.engine.LambdaSite;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The API for applications, on top of the engine. */
final class DefaultResilience implements Resilience {
    /** Names can be spelled and combined in any number of ways, so the cache of their plans is bounded. */
    private static final int MAX_CACHED_GUARDS = 10_000;

    private final Engine engine;
    private final Map<List<String>, Guard> guards = new ConcurrentHashMap<>();
    private volatile BiConsumer<String, @Nullable String> changeHandler = this::changeDirectly;

    DefaultResilience(Engine engine) {
        this.engine = engine;
        engine.watch(added -> forgetPlans());
    }

    void forgetPlans() {
        guards.clear();
    }

    void routeChangesTo(BiConsumer<String, @Nullable String> history) {
        changeHandler = history;
    }

    @Override
    public void define(Kind kind, String name, Map<String, ?> settings) {
        Map<String, SettingValue> stated = new TreeMap<>();
        settings.forEach((key, value) -> stated.put(key, SettingValue.of(value, "code")));
        engine.define(GuardKind.of(kind), name, stated);
    }

    @Override
    public Guard guard(String... names) {
        Guard known = guards.get(List.of(names));
        return known != null ? known : compile(List.of(names));
    }

    /** Holds the engine's lock, so that a cached plan cannot miss a guard that is being defined at the same time. */
    private Guard compile(List<String> names) {
        synchronized (engine) {
            Guard guard = engine.asGuard(engine.plan(new LambdaSite(engine.host()), names));
            if (guards.size() < MAX_CACHED_GUARDS) {
                guards.put(names, guard);
            }
            return guard;
        }
    }

    @Override
    public Limiter limiter(String name) {
        return (Limiter) engine.get(GuardKind.of(Kind.RATE_LIMIT), name);
    }

    @Override
    public DirectBreaker breaker(String name) {
        return (DirectBreaker) engine.get(GuardKind.of(Kind.CIRCUIT_BREAKER), name);
    }

    @Override
    public void change(String key, Object value) {
        changeHandler.accept(key, SettingValue.of(value, "").text());
    }

    @Override
    public void reset(String key) {
        changeHandler.accept(key, null);
    }

    private void changeDirectly(String key, @Nullable String value) {
        Engine.Address address = engine.address(key);
        address.owner()
                .change(
                        value == null
                                ? Map.of()
                                : Map.of(address.setting(), new SettingValue(value, "run-time change")),
                        List.of(address.setting()));
    }

    @Override
    public void addListener(Listener listener) {
        engine.addListener(listener);
    }

    @Override
    public void addClassifier(OutcomeClassifier classifier) {
        engine.addClassifier(classifier);
    }

    @Override
    public void close() {
        engine.close();
        engine.time().close();
    }
}
