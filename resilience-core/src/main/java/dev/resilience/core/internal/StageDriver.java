package dev.resilience.core.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Runs a plan around a method that returns a {@link CompletionStage}. A refusal fails the future; nothing is thrown. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class StageDriver extends AsyncDriver {
    private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

    private StageDriver(Call call, Work work) {
        super(call, work);
    }

    @SuppressWarnings("unchecked") // The value is the work's own, or its fallback's.
    public static <T extends @Nullable Object> CompletableFuture<T> run(Call call, Work work) {
        call.nestIn(Ambient.call());
        call.fixCaller(call.findCaller());
        StageDriver driver = new StageDriver(call, work);
        driver.start();
        driver.result.whenComplete((value, error) -> {
            if (driver.result.isCancelled()) {
                driver.cancel();
            }
        });
        return (CompletableFuture<T>) driver.result;
    }

    @Override
    protected Attempt attempt(@Nullable Object returned) {
        CompletionStage<?> stage =
                returned instanceof CompletionStage<?> given ? given : CompletableFuture.completedFuture(returned);
        return new Attempt() {
            @Override
            public void start(BiConsumer<@Nullable Object, @Nullable Throwable> done) {
                stage.whenComplete((value, error) -> done.accept(
                        value,
                        error instanceof CompletionException && error.getCause() != null ? error.getCause() : error));
            }

            // A timeout leaves the future alone. Others may share it, and cancelling would not stop its work, only
            // hide when that ends.
            @Override
            public CompletionStage<?> stop(boolean cancelledByCaller) {
                if (cancelledByCaller) {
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
