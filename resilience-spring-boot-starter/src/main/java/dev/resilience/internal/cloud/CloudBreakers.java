package dev.resilience.internal.cloud;

import dev.resilience.core.Kind;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.Assert;
import org.springframework.util.function.SingletonSupplier;

/** Maps Spring Cloud's ids to plans: a breaker for each id, with the other guards of its name. Thread-safe. */
final class CloudBreakers {
    /** Code can create any number of ids, such as one for each URL. Declared ids are not counted. */
    static final int MAX_IDS_FROM_CODE = 1000;

    private static final int MAX_NAME_LENGTH = 120;
    private static final GuardKind BREAKER = GuardKind.of(Kind.CIRCUIT_BREAKER);
    private static final Pattern PUNCTUATION = Pattern.compile("[^\\p{L}\\p{M}\\p{Nd}]+");

    /** Names ignore dashes, so with a dash here 10.0.1.11 and 10.0.11.1 would share a breaker. */
    private static final Pattern BETWEEN_DIGITS = Pattern.compile("(?<=[0-9])[.:/](?=[0-9])");

    private record Key(String id, @Nullable String group) {}

    private final ObjectProvider<GuardCompiler> compilers;
    private final ObjectProvider<SettingsTree> trees;
    private final Map<Key, Supplier<Plan>> plans = new ConcurrentHashMap<>();
    private final AtomicInteger idsFromCode = new AtomicInteger();
    private final AtomicBoolean warned = new AtomicBoolean();

    /** The plan to use when the starter is disabled, and there is no compiler. */
    private final Supplier<Plan> unguarded = SingletonSupplier.of(
            () -> Engine.create(TimeSource.system(), Host.NONE).plan(List.of(), List.of()))::obtain;

    CloudBreakers(ObjectProvider<GuardCompiler> compilers, ObjectProvider<SettingsTree> trees) {
        this.compilers = compilers;
        this.trees = trees;
    }

    /** A valid name for any id: {@code StockClient#get(Long)} becomes {@code stock-client-get-long}. */
    static String nameOf(String id) {
        String words = Names.kebab(BETWEEN_DIGITS.matcher(Text.fold(id)).replaceAll("x"));
        String name = PUNCTUATION.matcher(words).replaceAll("-").replaceAll("^[-\\p{M}]+|-$", "");
        if (!name.isEmpty() && name.codePointCount(0, name.length()) <= MAX_NAME_LENGTH) {
            return name;
        }
        String start = name.isEmpty() ? "id" : name.substring(0, name.offsetByCodePoints(0, MAX_NAME_LENGTH));
        return start + "-" + Integer.toHexString(id.hashCode());
    }

    static UnsupportedOperationException notConfigurable() {
        return new UnsupportedOperationException("This factory's breakers are configured under"
                + " resilience.circuit-breakers.<id> and resilience.defaults.circuit-breakers, not in code.");
    }

    /**
     * Declares the id of a client or a route, so that its guards exist from the start. Returns a check to run once the
     * guards are defined.
     */
    Runnable declare(String id, @Nullable String group, String name, String usedBy) {
        return declare(id, group, name, usedBy, guard -> false);
    }

    /** @param alreadyApplied the guards that the method's annotations apply, which must not apply twice */
    Runnable declare(
            String id, @Nullable String group, String name, String usedBy, Predicate<NamedGuard<?>> alreadyApplied) {
        plans.putIfAbsent(new Key(id, group), use(name, group, usedBy, alreadyApplied));
        return () -> {
            try {
                plan(compilers.getObject().engine(), name, group, alreadyApplied);
            } catch (IllegalArgumentException e) {
                trees.getObject().report(usedBy + ": " + e.getMessage());
            }
        };
    }

    /** The plan is built at the first call, since a bean may ask for a breaker before the guards are defined. */
    Supplier<Plan> planOf(String id, @Nullable String group) {
        Assert.hasText(id, "A circuit breaker needs an id");
        Key key = new Key(id, group);
        Supplier<Plan> known = plans.get(key);
        if (known != null) {
            return known;
        }
        GuardCompiler compiler = compilers.getIfAvailable();
        if (compiler == null) {
            return unguarded;
        }
        String name = nameOf(id);
        if (idsFromCode.getAndUpdate(count -> Math.min(count + 1, MAX_IDS_FROM_CODE)) < MAX_IDS_FROM_CODE) {
            return plans.merge(
                    key, use(name, group, "CircuitBreakerFactory", guard -> false), (earlier, later) -> earlier);
        }
        if (warned.compareAndSet(false, true)) {
            LogFactory.getLog(CloudBreakers.class)
                    .warn("CircuitBreakerFactory has been given " + MAX_IDS_FROM_CODE
                            + " ids, so further ones, such as \"" + name
                            + "\", get no breaker unless they have an entry. Use one id for each dependency.");
        }
        return SingletonSupplier.of(() -> plan(compiler.engine(), name, group, guard -> false))::obtain;
    }

    private Supplier<Plan> use(
            String name, @Nullable String group, String usedBy, Predicate<NamedGuard<?>> alreadyApplied) {
        GuardCompiler compiler = compilers.getObject();
        boolean sharesBreaker =
                group != null && trees.getObject().entries().containsKey(SettingsTree.Id.of(BREAKER, nameOf(group)));
        compiler.useAll(name, usedBy, sharesBreaker ? null : BREAKER);
        if (group != null) {
            compiler.useAll(nameOf(group), usedBy, null);
        }
        // Not a SingletonSupplier, whose lock would be held while the compiler's is taken.
        AtomicReference<@Nullable Plan> built = new AtomicReference<>();
        return () -> {
            Plan plan = built.get();
            if (plan == null) {
                compiler.compile();
                plan = plan(compiler.engine(), name, group, alreadyApplied);
                built.set(plan);
            }
            return plan;
        };
    }

    /** Of each kind, the guard with the id's name applies, or else the one with the group's. */
    private static Plan plan(
            Engine engine, String name, @Nullable String group, Predicate<NamedGuard<?>> alreadyApplied) {
        List<NamedGuard.Binding> guards = new ArrayList<>();
        for (GuardKind kind : GuardKind.all()) {
            engine.find(kind, name)
                    .or(() -> group == null ? Optional.empty() : engine.find(kind, nameOf(group)))
                    .filter(alreadyApplied.negate())
                    .ifPresent(guard -> guards.add(guard.bind(new CloudSite(engine.host()))));
        }
        return engine.plan(CloudSite.withFallback(guards), List.of(CloudFallback.DEFERRAL));
    }
}
