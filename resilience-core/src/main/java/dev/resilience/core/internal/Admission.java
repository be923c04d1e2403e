package dev.resilience.core.internal;

import dev.resilience.core.Priority;

/** Automatic shedding, as one feature or route sees it. */
public interface Admission {
    enum Verdict {
        ADMIT,
        SHED,
        /** Shedding is in shadow mode. */
        WOULD_SHED
    }

    /** Whether there is room for this call. Work that must never be shed does not ask. */
    Verdict ask(Call call, Priority priority);

    /** The policy that measures the work. It is the innermost, so that waits for permits and backoffs are no load. */
    Policy.Placed meter();
}
