package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Automatic shedding for the whole service. Thread-safe. */
public interface OverloadControl {
    /** Shedding, as one feature or HTTP rule sees it. */
    interface Admission {
        /** Lets the call pass, or refuses it under overload. Do not call this for work that must never be shed. */
        Decision admit(Call call, Priority priority);

        /**
         * The policy that measures the work. It is innermost, so that waits for permits and retries do not count as
         * load.
         */
        Policy.Placed meter();
    }

    /**
     * What is being shed, and why.
     *
     * @param shedding the highest priority that is being shed, or null if none is
     * @param reason what was measured when shedding reached that priority; empty if nothing is shed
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
     * Registers a kind of work. It is never removed, so call this once per feature or rule, never once per URL.
     *
     * @param shed counts the calls that are refused
     */
    Admission admission(String name, Enforcer enforcer, LongAdder shed);

    /** Notes that some work has a priority. */
    void expectPriorities();

    /** Whether shedding is on, and has work that it could shed. */
    boolean inUse();

    /** Also sheds when requests queue for this executor, where no guard can see them. It is given empty tasks. */
    void watch(Executor executor);

    /** Whether shedding refuses calls, only counts them, or is off. */
    Mode mode();

    /** What is being shed now. */
    Status status();
}
