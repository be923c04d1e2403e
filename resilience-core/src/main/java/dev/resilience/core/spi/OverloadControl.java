package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Overload control for the whole service: gates at which calls wait in order of rank. All methods are thread-safe. */
public interface OverloadControl {
    /** What a gate needs to know about its feature. */
    interface Feature {
        /** The feature's current priority. */
        Priority priority();

        /** Whether the feature's calls are only counted, and never refused. */
        boolean isExempt();

        /** Called when a request is refused on behalf of this feature, before the feature was called. */
        void onRefusedEarly(Call request);
    }

    /** The gate of one feature or route. */
    interface Admission {
        /**
         * The policy for a feature. It is the innermost one, so that waits for permits and backoffs do not count as
         * load.
         *
         * @param hasFallback whether a call that is refused may still get an answer
         */
        Policy.Placed forFeature(Feature feature, Predicate<Call> hasFallback);

        /**
         * Admits a whole request, with its stated priority if it has one. If the priority changes, call this again in a
         * nested call.
         */
        Decision admitRequest(Call call, @Nullable Priority priority);

        /** Whether {@link #refuseEarly} could refuse a request. It is false while the service is not overloaded. */
        boolean mayRefuseEarly();

        /**
         * Refuses an admitted request before its handler runs, if the feature that it would call is certain to refuse
         * it. The route learns this from requests that end as {@link Outcome#REFUSED}. So give a request that outcome
         * only if its response was the default one for a refusal.
         */
        Decision refuseEarly(Call call);

        /** Frees this gate's state. Calls that are in the gate, or that reach it later, end as usual. */
        void close();
    }

    /** {@linkplain Call#attach Attached} to work that nobody waits for, although a request may have started it. */
    final class Background {}

    /**
     * A resource that calls wait for, or were recently refused at. Each map goes from features and routes to a count.
     *
     * @param refused the refusals since the resource became full
     */
    record Resource(
            String name,
            int limit,
            Map<String, Integer> holders,
            Map<String, Integer> waiters,
            Map<String, Long> refused) {}

    /**
     * What is being shed, and why.
     *
     * @param shedding the most important priority that is being refused, or null if none is
     * @param reason which resource was full when that began, who held it and who waited; empty if nothing is refused
     * @param stalled the features and routes that have stopped answering, and are limited to a few calls each
     */
    record Status(@Nullable Priority shedding, String reason, List<String> stalled) {
        /** Nothing is shed. */
        public static final Status NONE = new Status(null, "", List.of());

        /** How many priorities are shed: 0 for none, 1 for P3, and so on to 4 for P0. */
        public int level() {
            return shedding == null ? 0 : Priority.values().length - shedding.ordinal();
        }

        /** One line for people, to follow "shedding is". It starts with {@code idle} or {@code active}. */
        public String describe() {
            List<String> causes = new ArrayList<>();
            if (shedding != null) {
                causes.add(shedding + (shedding == Priority.P3 ? "" : " and below") + ", because " + reason);
            }
            if (!stalled.isEmpty()) {
                causes.add("what has stopped answering: " + String.join(", ", stalled));
            }
            return causes.isEmpty() ? "idle: there is room for all" : "active for " + String.join("; and for ", causes);
        }
    }

    /**
     * Creates a gate. It is kept until it is closed, so create one for each feature or route, never for each URL.
     *
     * @param name the name of the guard in its refusals
     * @param label its name in reports
     * @param shed counts the calls that are refused
     */
    Admission admission(String name, String label, Enforcer enforcer, LongAdder shed);

    /**
     * Creates the gate in front of a pool.
     *
     * @param size how many connections the pool can lend at once. It is read for each borrower
     * @param users how many borrowers have a connection or are waiting inside the pool, by the pool's own count
     */
    PoolGate pool(String name, IntSupplier size, IntSupplier users);

    /**
     * States how many threads the web server has for requests, and the executor in whose queue requests wait for them.
     */
    void limitThreads(int count, Executor executor);

    /** Counts a thread of the web server as taken (1) or free again (-1). */
    void countThread(int change);

    /** Adds the time that tasks wait for this executor, such as an event loop, to each request's delay. */
    void watch(Executor executor);

    /** Notes that some work has a priority. Until then no gate acts. */
    void expectPriorities();

    /** Undoes one call of {@link #expectPriorities}, because that work no longer has a priority. */
    void withdrawPriorities();

    /** Whether the mode is not {@code off}, and some work has a priority. */
    boolean inUse();

    /** Whether gates refuse and delay calls, only count them, or are off. */
    Mode mode();

    /** What is being shed now. */
    Status status();

    /** The resources that are full now, or were full recently. */
    List<Resource> resources();

    /** How many calls wait at all gates. */
    int waiting();
}
