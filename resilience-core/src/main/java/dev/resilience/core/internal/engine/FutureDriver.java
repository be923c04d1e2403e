package dev.resilience.core.internal.engine;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Work;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan around a method that returns a {@link CompletionStage}. A refusal fails the future; nothing is thrown.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class FutureDriver extends AsyncDriver {
    private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

    private FutureDriver(CallState call, Work work) {
        super(call, work);
    }

    @SuppressWarnings("unchecked") // The value is the work's own, or its fallback's.
    static <T extends @Nullable Object> CompletableFuture<T> run(CallState call, Work work) {
        call.nestIn(CurrentCall.get());
        call.setCaller(call.captureCaller());
        FutureDriver driver = new FutureDriver(call, work);
        driver.start();
        driver.result.whenComplete((value, error) -> {
            if (driver.result.isCancelled()) {
                driver.cancel();
            }
        });
        return (CompletableFuture<T>) driver.result;
    }

    @Override
    protected Attempt attempt(@Nullable Object returned, boolean tracked) {
        CompletionStage<?> stage =
                returned instanceof CompletionStage<?> given ? given : CompletableFuture.completedFuture(returned);
        return new Attempt() {
            @Override
            public void start(BiConsumer<@Nullable Object, @Nullable Throwable> done) {
                stage.whenComplete((value, error) -> done.accept(
                        value,
                        error instanceof CompletionException && error.getCause() != null ? error.getCause() : error));
            }

            // Cancelling a future does not stop its work, and hides when the work ends. So a timeout never cancels it,
            // and the caller's cancellation is passed on only if no permit is held until the work ends.
            @Override
            public CompletionStage<?> stop(boolean cancelledByCaller) {
                if (cancelledByCaller && !tracked) {
                    stage.toCompletableFuture().cancel(true);
                }
                return stage;
            }
        };
    }

    @Override
    protected void finish() {
        Throwable error = call.error();
        if (error == null) {
            result.complete(call.value());
        } else {
            result.completeExceptionally(error);
        }
    }
}
