package dev.resilience.core.internal;

import dev.resilience.core.Event;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Listener;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.degradation.DegradationSwitches;
import dev.resilience.core.internal.degradation.FallbackPolicy;
import dev.resilience.core.internal.engine.CompiledPlan;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.internal.engine.OutcomeRules;
import dev.resilience.core.internal.overload.OverloadController;
import dev.resilience.core.internal.traffic.TrafficCounter;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Traffic;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds the parts that all guards of one application share. */
final class DefaultEngine implements Engine {
    private final TimeSource time;
    private final Host host;
    private final SettingsIndex index = new SettingsIndex();
    private final Traffic traffic = new TrafficCounter();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private final List<Runnable> closeTasks = new CopyOnWriteArrayList<>();
    private final List<Consumer<NamedGuard<?>>> watchers = new ArrayList<>();
    private final List<Consumer<NamedGuard<?>>> removalWatchers = new CopyOnWriteArrayList<>();
    private final List<Runnable> afterDefine = new CopyOnWriteArrayList<>();
    private final Set<NamedGuard<?>> provisional = ConcurrentHashMap.newKeySet();
    private final Observers observers = new Observers("A listener failed");
    private final Classifiers classifiers = new Classifiers();
    private final DegradationSwitches switches;
    private final OverloadController overload;
    private final DefaultResilience resilience;

    DefaultEngine(TimeSource time, Host host) {
        this.time = time;
        this.host = host;
        switches = new DegradationSwitches(this::publish);
        overload = new OverloadController(this);
        resilience = new DefaultResilience(this);
        index.add(switches);
        index.add(overload);
    }

    @Override
    public Resilience resilience() {
        return resilience;
    }

    @Override
    public TimeSource time() {
        return time;
    }

    @Override
    public Host host() {
        return host;
    }

    @Override
    public Traffic traffic() {
        return traffic;
    }

    @Override
    public OverloadControl overload() {
        return overload;
    }

    @Override
    public LiveSettings<?> switches() {
        return switches;
    }

    @Override
    public NamedGuard<?> define(GuardKind kind, String name, Map<String, SettingValue> stated) {
        Names.check(name);
        NamedGuard<?> guard = kind.create(this, name, stated);
        List<String> mistakes = mistakesIn(guard.settings());
        if (!mistakes.isEmpty()) {
            throw new SettingsException(
                    mistakes.stream().map(each -> guard.key() + ": " + each).toList());
        }
        NamedGuard<?> defined = register(guard);
        afterDefine.forEach(Runnable::run);
        return defined;
    }

    private synchronized NamedGuard<?> register(NamedGuard<?> guard) {
        if (index.add(guard)) {
            watchers.forEach(watcher -> watcher.accept(guard));
            return guard;
        }
        NamedGuard<?> earlier = index.get(guard.kind(), guard.name());
        if (!provisional.remove(earlier)) {
            throw new IllegalArgumentException(guard.key() + " is already defined. Use change() to alter it.");
        }
        earlier.replace(guard.stated(), Map.of());
        resilience.forgetPlans();
        return earlier;
    }

    @Override
    public synchronized boolean addProvisional(NamedGuard<?> guard) {
        if (index.find(guard.kind(), guard.name()).isPresent()) {
            return false;
        }
        provisional.add(guard);
        register(guard);
        return true;
    }

    @Override
    public boolean isProvisional(NamedGuard<?> guard) {
        return provisional.contains(guard);
    }

    @Override
    public synchronized void remove(LiveSettings<?> owner) {
        if (index.remove(owner) && owner instanceof NamedGuard<?> guard) {
            provisional.remove(guard);
            resilience.forgetPlans();
            removalWatchers.forEach(watcher -> watcher.accept(guard));
        }
    }

    @Override
    public void watchRemovals(Consumer<NamedGuard<?>> watcher) {
        removalWatchers.add(watcher);
    }

    @Override
    public void afterDefine(Runnable task) {
        afterDefine.add(task);
    }

    @Override
    public Stream<NamedGuard<?>> guards() {
        return index.guards();
    }

    @Override
    public Optional<NamedGuard<?>> find(GuardKind kind, String name) {
        return index.find(kind, name);
    }

    @Override
    public NamedGuard<?> get(GuardKind kind, String name) {
        return index.get(kind, name);
    }

    @Override
    public synchronized void watch(Consumer<NamedGuard<?>> watcher) {
        watchers.add(watcher);
        guards().forEach(watcher);
    }

    @Override
    public void addSection(LiveSettings<?> section) {
        index.add(section);
    }

    @Override
    public Stream<LiveSettings<?>> sections() {
        return index.sections();
    }

    @Override
    public Address address(String key) {
        return index.address(key);
    }

    @Override
    public void routeChangesTo(BiConsumer<String, @Nullable String> history) {
        resilience.routeChangesTo(history);
    }

    @Override
    public List<String> mistakesIn(GuardSettings settings) {
        return OutcomeRules.mistakesIn(settings);
    }

    @Override
    public Plan plan(List<NamedGuard.Binding> guards, List<Policy.Placed> others) {
        List<Policy.Placed> all = new ArrayList<>(others);
        for (NamedGuard.Binding each : guards) {
            Function<Call, @Nullable Work> fallback = each.fallback();
            if (fallback != null) { // A site has one fallback, however many of its guards name it.
                all.add(FallbackPolicy.of(this, each.guard(), fallback));
                break;
            }
        }
        return new CompiledPlan(this, guards, all);
    }

    @Override
    public Plan plan(CallSite site, List<String> names) {
        List<NamedGuard<?>> guards = names.stream()
                .flatMap(name ->
                        index
                                .named(
                                        name,
                                        guard -> !isProvisional(guard)
                                                || guard.settings().standalone())
                                .stream())
                .distinct()
                .toList();
        boolean hasFeature = guards.stream().anyMatch(guard -> guard.kind().is(Kind.FEATURE));
        return plan(
                guards.stream().map(guard -> guard.bind(site)).toList(),
                hasFeature || guards.isEmpty()
                        ? List.of()
                        : List.of(FallbackPolicy.of(this, guards.get(0), site.fallback(null))));
    }

    @Override
    public Guard asGuard(Plan plan) {
        return new LambdaGuard(plan);
    }

    @Override
    public DeadlineScope remoteDeadline(String name, long nanos) {
        return new AttemptDeadline(time, time.nanos(), name, nanos, true, null);
    }

    @Override
    public void addListener(Listener listener) {
        listeners.add(listener);
    }

    @Override
    public void addClassifier(OutcomeClassifier classifier) {
        classifiers.add(classifier);
    }

    @Override
    public OutcomeClassifier classifier() {
        return classifiers;
    }

    @Override
    public void onClose(Runnable task) {
        closeTasks.add(task);
    }

    @Override
    public void close() {
        closeTasks.forEach(Runnable::run);
    }

    @Override
    public void publish(Event event) {
        for (Listener listener : listeners) {
            observers.run(() -> listener.on(event));
        }
    }
}
