package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Automatic shedding for the whole service. */
public interface OverloadControl {
    /** Shedding, as one feature or HTTP rule sees it. */
    interface Admission {
        /** Lets the call pass, or refuses it if there is no room. Work that must never be shed does not ask. */
        Decision admit(Call call, Priority priority);

        /** The policy that measures the work. It is the innermost, so that waits for permits and backoffs are no load. */
        Policy.Placed meter();
    }

    /**
     * What is being shed, and why.
     *
     * @param shedding the most important priority that is giving way, or null if the service has room for all
     * @param reason what was measured when that priority began to give way; empty if none is
     * @param stalled the features and routes that have stopped answering, and are held to a few calls each
     */
    record Status(@Nullable Priority shedding, String reason, List<String> stalled) {
        /** Nothing is shed. */
        public static final Status NONE = new Status(null, "", List.of());

        /** How many priorities give way: 0 for none, 1 for P3, and so on to 4 for P0. */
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
     * A new kind of work. It is kept for good, so ask once per feature or rule, never once per URL.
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

    Mode mode();

    Status status();
}
