package dev.resilience.core.spi;

import dev.resilience.core.Event;
import dev.resilience.core.Guard;
import dev.resilience.core.Listener;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.SettingValue;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The guards of one application, as an integration sees them. Under Spring Boot it is a bean. It is thread-safe.
 *
 * <p>An integration binds guards to a {@link CallSite}, has them {@linkplain #plan(List, List) assembled} into a {@link
 * Plan} once, and then runs a new {@link Call} of that plan for each invocation.
 */
public interface Engine extends AutoCloseable {
    /** The service that implements {@link Engine#create}. */
    interface Factory {
        /** Creates an engine with no guards. */
        Engine create(TimeSource time, Host host);
    }

    /** A setting's full key, split into the settings object that owns it and the setting's name within that object. */
    record Address(LiveSettings<?> owner, String setting) {}

    /** Creates an engine with no guards. The caller must close it. */
    static Engine create(TimeSource time, Host host) {
        return Services.one(Factory.class).create(time, host);
    }

    /** The API for applications. Closing it closes this engine and its time source. */
    Resilience resilience();

    /** The clock and the timers that all guards use. */
    TimeSource time();

    /** The framework that this engine runs in. */
    Host host();

    /** The counts of work by priority. */
    Traffic traffic();

    /** Automatic shedding. */
    OverloadControl overload();

    /** The settings {@code level} and {@code read-only}. */
    LiveSettings<?> switches();

    /**
     * Adds a guard.
     *
     * @throws IllegalArgumentException with every mistake in the settings, or if the name is taken
     */
    NamedGuard<?> define(GuardKind kind, String name, Map<String, SettingValue> stated);

    /**
     * Adds a guard from {@link GuardKind#create} that so far appears only in settings. A later {@link #define} of its
     * name takes it over. Until then, {@link #plan(CallSite, List)} uses it only if it is standalone.
     *
     * @return false if the name is taken
     */
    boolean addProvisional(NamedGuard<?> guard);

    /** Whether this guard came from {@link #addProvisional}, and has been neither defined nor removed since. */
    boolean isProvisional(NamedGuard<?> guard);

    /** Removes a guard or a section. Plans that were assembled with it keep it. */
    void remove(LiveSettings<?> owner);

    /** Passes each guard that is removed from now on to the watcher. */
    void watchRemovals(Consumer<NamedGuard<?>> watcher);

    /** Runs the task after each later {@link #define}. Unlike a watcher, it runs outside the engine's lock. */
    void afterDefine(Runnable task);

    /** All guards, sorted by kind and then by name. */
    Stream<NamedGuard<?>> guards();

    /** Finds a guard by its kind and name. Case and dashes in the name are ignored. */
    Optional<NamedGuard<?>> find(GuardKind kind, String name);

    /** As {@link #find}, but throws {@link IllegalArgumentException} with the nearest name if there is none. */
    NamedGuard<?> get(GuardKind kind, String name);

    /** Passes every guard to the watcher: the existing ones now, and later ones as they are defined. */
    void watch(Consumer<NamedGuard<?>> watcher);

    /** Adds settings that belong to no guard. Their key is one word, or a longer one such as {@code http.rules.api}. */
    void addSection(LiveSettings<?> section);

    /** All settings that belong to no guard. */
    Stream<LiveSettings<?>> sections();

    /**
     * Finds the owner of a setting's key, which may start with {@code resilience.}.
     *
     * @throws IllegalArgumentException if nothing owns the key. The message suggests the nearest name
     */
    Address address(String key);

    /**
     * Redirects {@link Resilience#change} and {@link Resilience#reset} to a service that keeps a history of changes. It
     * receives the key and the value, which is null for a reset.
     */
    void routeChangesTo(BiConsumer<String, @Nullable String> history);

    /** A message for each exception type that these settings list although that has no effect. */
    List<String> mistakesIn(GuardSettings settings);

    /** Puts the policies of these guards and the others in order, with the guards' fallback and rules for outcomes. */
    Plan plan(List<NamedGuard.Binding> guards, List<Policy.Placed> others);

    /**
     * The plan of the guards of every kind that have one of these names. The site's fallback applies even if none of
     * them is a feature.
     *
     * @throws IllegalArgumentException if no guard has one of the names, or one cannot work at this site
     */
    Plan plan(CallSite site, List<String> names);

    /** A {@link Guard} that runs lambdas under this plan. */
    Guard asGuard(Plan plan);

    /** Starts a deadline that a remote caller has set. Its expiry counts as a refusal, not as a failure. */
    DeadlineScope remoteDeadline(String name, long nanos);

    /** Adds a listener for all later events. */
    void addListener(Listener listener);

    /** Adds a classifier for all later calls, after those that exist. */
    void addClassifier(OutcomeClassifier classifier);

    /** A classifier that asks all the others in order, and never throws. */
    OutcomeClassifier classifier();

    /** Passes the event to each listener, on this thread. What a listener throws is only logged. */
    void publish(Event event);

    /** Creates an {@link Event} and publishes it. */
    default void publish(Event.Type type, String source, String detail, @Nullable Throwable cause) {
        publish(new Event(type, source, detail, cause));
    }

    /** Adds a task that {@link #close} runs. */
    void onClose(Runnable task);

    /** Stops the guards' own threads. It does not close the time source, which belongs to the code that created it. */
    @Override
    void close();
}
