package dev.resilience.core.contract;

import dev.resilience.core.Guard;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** The Kotlin consumer project compiles these scenarios too, and provides this service. The fallback may be null. */
public interface KotlinShapes {
    CompletableFuture<String> suspending(
            Guard guard, Supplier<CompletableFuture<String>> work, Function<Throwable, String> fallback);

    CompletableFuture<String> flow(
            Guard guard, Supplier<CompletableFuture<String>> work, Function<Throwable, String> fallback);
}
