package dev.resilience.benchmarks.surge.server;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What the peers have in common. */
interface Gate {
    Optional<Runnable> ADMITTED = Optional.of(() -> {});
    Gate OPEN = (path, user) -> ADMITTED;

    /** What to run when the call has ended, or nothing if it is refused. */
    Optional<Runnable> enter(String path, @Nullable String user);

    /** A gate for each of these paths, and none for the others. */
    static Gate byPath(Map<String, Gate> gates) {
        return (path, user) -> gates.getOrDefault(path, OPEN).enter(path, user);
    }
}
