package dev.resilience.core.spi;

import dev.resilience.core.Event;
import dev.resilience.core.Guard;
import dev.resilience.core.Listener;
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
 * The guards of one application, as an integration sees them. Under Spring Boot it is a bean. All methods are safe for
 * any thread.
 *
 * <p>An integration binds guards to a {@link CallSite}, has them {@linkplain #plan(List, List) assembled} into a {@link
 * Plan} once, and then runs a new {@link Call} of that plan for each invocation.
 */
public interface Engine extends AutoCloseable {
    /** The service that implements {@link #create}. */
    interface Factory {
        Engine create(TimeSource time, Host host);
    }

    /** A setting's key, split into its owner and the rest. */
    record Address(LiveSettings<?> owner, String setting) {}

    static Engine create(TimeSource time, Host host) {
        return Services.one(Factory.class).create(time, host);
    }

    /** The API for applications. Closing it closes this engine and its time source. */
    Resilience resilience();

    TimeSource time();

    Host host();

    Traffic traffic();

    OverloadControl overload();

    /** The settings {@code level} and {@code read-only}. */
    LiveSettings<?> switches();

    /**
     * Adds a guard.
     *
     * @throws IllegalArgumentException with every mistake in the settings, or if the name is taken
     */
    NamedGuard<?> define(GuardKind kind, String name, Map<String, SettingValue> stated);

    /** By kind, then by name. */
    Stream<NamedGuard<?>> guards();

    Optional<NamedGuard<?>> find(GuardKind kind, String name);

    /** As {@link #find}, but throws {@link IllegalArgumentException} with the nearest name if there is none. */
    NamedGuard<?> get(GuardKind kind, String name);

    /** Shows the watcher every guard, now and as each is added. */
    void watch(Consumer<NamedGuard<?>> watcher);

    /** Adds settings that belong to no guard. Their key is one word, or a longer one such as {@code http.rules.api}. */
    void addSection(LiveSettings<?> section);

    Stream<LiveSettings<?>> sections();

    /** Throws {@link IllegalArgumentException}, with the nearest name, if nothing owns the key. */
    Address address(String key);

    /** Hands {@link Resilience#change} and {@link Resilience#reset} to whoever keeps a history. A null value is a reset. */
    void routeChangesTo(BiConsumer<String, @Nullable String> history);

    /** A message for each exception type that these settings name to no effect. */
    List<String> mistakesIn(GuardSettings settings);

    /** Puts the policies of these guards and the others in order, under the guards' rules for exceptions. */
    Plan plan(List<NamedGuard.Binding> guards, List<Policy.Placed> others);

    /**
     * The plan of the guards of every kind that have one of these names. The site's fallback serves even if none of them
     * is a feature.
     *
     * @throws IllegalArgumentException if no guard has one of the names, or one cannot work at this site
     */
    Plan plan(CallSite site, List<String> names);

    /** A {@link Guard} that runs lambdas under this plan. */
    Guard asGuard(Plan plan);

    /** Starts a deadline that a remote caller has set. Its end is nobody's failure here. */
    DeadlineScope remoteDeadline(String name, long nanos);

    void addListener(Listener listener);

    /** Tells the listeners, on this thread. */
    void publish(Event event);

    default void publish(Event.Type type, String source, String detail, @Nullable Throwable cause) {
        publish(new Event(type, source, detail, cause));
    }

    void onClose(Runnable task);

    /** Ends the guards' own threads. The time source is closed by whoever made it. */
    @Override
    void close();
}
