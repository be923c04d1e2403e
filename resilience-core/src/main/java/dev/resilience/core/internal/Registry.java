package dev.resilience.core.internal;

import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Listener;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.breaker.Breaker;
import dev.resilience.core.bulkhead.Compartments;
import dev.resilience.core.degradation.Feature;
import dev.resilience.core.degradation.Switches;
import dev.resilience.core.overload.Shedding;
import dev.resilience.core.ratelimit.RateLimit;
import dev.resilience.core.retry.Retries;
import dev.resilience.core.settings.GuardSettings;
import dev.resilience.core.settings.Names;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.timeout.TimeLimit;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds every named guard, and everything else that has settings. */
public final class Registry implements Resilience {
    private final Engine engine;
    private final Switches switches;
    private final Shedding shedding;
    private final Map<String, Tunable<?>> tunables = new ConcurrentSkipListMap<>();
    private final List<Consumer<NamedPolicy<?>>> watchers = new ArrayList<>();
    private final Map<List<String>, Guard> guards = new ConcurrentHashMap<>();
    private volatile BiConsumer<String, @Nullable String> changer = this::changeDirectly;

    public Registry(TimeSource time, Host host) {
        engine = new Engine(time, host);
        switches = new Switches(engine, Map.of());
        tunables.put(Switches.KEY, switches);
        shedding = new Shedding(engine);
        tunables.put(Shedding.KEY, shedding);
    }

    public Engine engine() {
        return engine;
    }

    public Switches switches() {
        return switches;
    }

    public Shedding shedding() {
        return shedding;
    }

    @Override
    public void define(Kind kind, String name, Map<String, ?> settings) {
        Map<String, Stated> stated = new TreeMap<>();
        settings.forEach((key, value) -> stated.put(key, Stated.of(value, "code")));
        add(kind, name, stated);
    }

    public synchronized NamedPolicy<?> add(Kind kind, String name, Map<String, Stated> stated) {
        Names.check(name);
        NamedPolicy<?> policy = switch (kind) {
            case FEATURE -> {
                shedding.expectPriorities();
                yield new Feature(engine, name, stated, switches, shedding.admission(name));
            }
            case RETRY -> new Retries(engine, name, stated);
            case RATE_LIMIT -> new RateLimit(engine, name, stated);
            case BULKHEAD -> new Compartments(engine, name, stated);
            case CIRCUIT_BREAKER -> new Breaker(engine, name, stated);
            case TIMEOUT -> new TimeLimit(engine, name, stated);
        };
        List<String> mistakes = ExceptionRules.mistakesIn(policy.settings());
        if (!mistakes.isEmpty()) {
            throw new SettingsException(
                    mistakes.stream().map(each -> policy.key() + ": " + each).toList());
        }
        if (tunables.putIfAbsent(Names.squash(policy.key()), policy) != null) {
            throw new IllegalArgumentException(policy.key() + " is already defined. Use change() to alter it.");
        }
        guards.clear();
        watchers.forEach(watcher -> watcher.accept(policy));
        return policy;
    }

    /** Adds a part with settings. Its key is one word, or three, as in {@code http.canaries.search}. */
    public void add(Tunable<?> section) {
        tunables.put(Names.squash(section.key()), section);
    }

    /** Shows the watcher every guard, now and as each is added. */
    public synchronized void watch(Consumer<NamedPolicy<?>> watcher) {
        watchers.add(watcher);
        policies().forEach(watcher);
    }

    /** The parts that have settings and are not named guards, such as {@code degradation}. */
    public Stream<Tunable<?>> sections() {
        return tunables.values().stream().filter(each -> !(each instanceof NamedPolicy));
    }

    /** By kind, then by name. */
    public Stream<NamedPolicy<?>> policies() {
        return tunables.values().stream().filter(NamedPolicy.class::isInstance).map(each -> (NamedPolicy<?>) each);
    }

    public Optional<NamedPolicy<?>> find(Kind kind, String name) {
        return Optional.ofNullable((NamedPolicy<?>) tunables.get(Names.squash(kind.key() + "." + name)));
    }

    /** Throws {@link IllegalArgumentException}, with the nearest name, if there is none of this one. */
    public NamedPolicy<?> get(Kind kind, String name) {
        return find(kind, name)
                .orElseThrow(() -> new IllegalArgumentException("There is no \"" + name + "\" among the "
                        + kind.key() + "."
                        + Names.suggest(
                                name,
                                policies()
                                        .filter(each -> each.kind() == kind)
                                        .map(NamedPolicy::name)
                                        .toList())));
    }

    @Override
    public Guard guard(String... names) {
        Guard known = guards.get(List.of(names));
        return known != null ? known : compile(List.of(names));
    }

    private synchronized Guard compile(List<String> names) {
        Set<NamedPolicy<?>> found = new LinkedHashSet<>();
        for (String name : names) {
            List<NamedPolicy<?>> named = Stream.of(Kind.values())
                    .flatMap(kind -> find(kind, name).stream())
                    .toList();
            if (named.isEmpty()) {
                throw new IllegalArgumentException("No guard is named \"" + name + "\"."
                        + Names.suggest(
                                name,
                                policies().map(NamedPolicy::name).distinct().toList()));
            }
            found.addAll(named);
        }
        Site site = new LambdaSite();
        List<Policy.Placed> policies = new ArrayList<>();
        found.forEach(policy -> policies.addAll(bind(policy, site)));
        if (found.stream().noneMatch(policy -> policy.kind() == Kind.FEATURE)) {
            policies.add(Feature.plainFallback(engine, site));
        }
        Plan plan = new Plan(
                engine,
                policies,
                ExceptionRules.of(
                        found.stream().<GuardSettings>map(NamedPolicy::settings).toList()));
        Guard guard = new Guard(new LambdaSite.Terms(plan, null, 1));
        // Names may be spelled and combined in endless ways, so this cache is bounded.
        if (guards.size() < 10_000) {
            guards.put(names, guard);
        }
        return guard;
    }

    private static <S extends GuardSettings> List<Policy.Placed> bind(NamedPolicy<S> policy, Site site) {
        return policy.policies(policy.settings(), site);
    }

    @Override
    public Limiter limiter(String name) {
        return (Limiter) get(Kind.RATE_LIMIT, name);
    }

    @Override
    public DirectBreaker breaker(String name) {
        return (DirectBreaker) get(Kind.CIRCUIT_BREAKER, name);
    }

    /** A setting's key, split into its owner and the rest. */
    public record Address(Tunable<?> owner, String setting) {}

    public Address address(String key) {
        String[] parts = key.strip().replaceFirst("^resilience\\.", "").split("\\.", 2);
        String rest = parts.length == 2 ? parts[1] : "";
        Tunable<?> section = tunables.get(Names.squash(parts[0]));
        String[] deeper = rest.split("\\.", 3);
        Tunable<?> part = section == null || deeper.length < 3
                ? null
                : tunables.get(Names.squash(parts[0] + "." + deeper[0] + "." + deeper[1]));
        if (part != null) {
            return new Address(part, deeper[2]);
        }
        if (section != null) {
            return new Address(section, rest);
        }
        if (Names.same(parts[0], "faults")) {
            return drill(rest.split("\\.", 2));
        }
        Kind kind = Kind.of(parts[0])
                .orElseThrow(() -> new IllegalArgumentException("There is no setting \"" + key + "\"."
                        + Names.suggest(
                                parts[0],
                                Stream.concat(
                                                Stream.of(Kind.values()).map(Kind::key),
                                                sections()
                                                        .map(each -> each.key().replaceFirst("\\..*", "")))
                                        .distinct()
                                        .toList())));
        String[] named = rest.split("\\.", 2);
        return new Address(get(kind, named[0]), named.length == 2 ? named[1] : "");
    }

    private Address drill(String[] named) {
        Tunable<?> drill = tunables.get(Names.squash("faults." + named[0]));
        if (drill != null) {
            return new Address(drill, named.length == 2 ? named[1] : "");
        }
        List<String> names = policies().map(NamedPolicy::name).distinct().toList();
        throw new IllegalArgumentException(
                names.stream().anyMatch(name -> Names.same(name, named[0]))
                        ? "Drills are unavailable. They need resilience.faults-allowed=true at start-up."
                        : "No guard is named \"" + named[0] + "\"." + Names.suggest(named[0], names));
    }

    /** Hands {@link #change} and {@link #reset} to whoever keeps a history of changes. A null value is a reset. */
    public void changeThrough(BiConsumer<String, @Nullable String> keeper) {
        changer = keeper;
    }

    @Override
    public void change(String key, Object value) {
        changer.accept(key, Stated.of(value, "").text());
    }

    @Override
    public void reset(String key) {
        changer.accept(key, null);
    }

    private void changeDirectly(String key, @Nullable String value) {
        Address address = address(key);
        address.owner.change(
                value == null ? Map.of() : Map.of(address.setting, new Stated(value, "run-time change")),
                List.of(address.setting));
    }

    @Override
    public void addListener(Listener listener) {
        engine.addListener(listener);
    }

    @Override
    public void close() {
        engine.close();
        engine.time().close();
    }
}
