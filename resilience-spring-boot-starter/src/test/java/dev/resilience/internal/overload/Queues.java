package dev.resilience.internal.overload;

import static org.awaitility.Awaitility.await;

import dev.resilience.core.spi.Engine;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Lets a test watch the gates, and run the calls that wait at them. */
public final class Queues {
    private Queues() {}

    public static void awaitWaiters(Engine engine, int count) {
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(2))
                .until(() -> waiters(engine), now -> now == count);
    }

    /** The server's threads list the waiters of all gates again. */
    private static int waiters(Engine engine) {
        return engine.overload().resources().stream()
                .filter(resource -> !resource.name().contains("thread"))
                .flatMap(resource -> resource.waiters().values().stream())
                .mapToInt(Integer::intValue)
                .sum();
    }

    public static <T> CompletableFuture<T> onNewThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
    }
}
