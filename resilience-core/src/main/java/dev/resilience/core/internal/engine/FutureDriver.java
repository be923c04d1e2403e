package dev.resilience.core.internal.engine;

import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Work;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan around a method that returns a {@link CompletionStage}. A refusal fails the future; nothing is thrown.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class FutureDriver extends AsyncDriver {
    /**
     * How long an interrupted method gets to return by itself, so that the caller sees its error and its permits are
     * free.
     */
    private static final long UNWIND_NANOS = 10_000_000;

    private final Result result = new Result(this);

    /** The future that the caller got before the call started, if any. */
    private final @Nullable CompletableFuture<@Nullable Object> handedOut;

    /** Whether the method keeps {@link #run} from returning the result. */
    private volatile boolean methodHoldsStartingThread;

    private FutureDriver(CallState call, Work work, @Nullable CompletableFuture<@Nullable Object> handedOut) {
        super(call, work);
        this.handedOut = handedOut;
    }

    @SuppressWarnings("unchecked") // The value is the work's own, or its fallback's.
    static <T extends @Nullable Object> CompletableFuture<T> run(
            CallState call, Work work, @Nullable CompletableFuture<@Nullable Object> handedOut) {
        call.nestIn(CurrentCall.get());
        call.setCaller(call.captureCaller());
        FutureDriver driver = new FutureDriver(call, work, handedOut);
        if (handedOut != null) {
            driver.cancelWith(handedOut);
        }
        driver.start();
        return (CompletableFuture<T>) driver.result;
    }

    private void cancelWith(CompletableFuture<?> future) {
        future.whenComplete((value, error) -> {
            if (future.isCancelled()) {
                cancel();
            }
        });
    }

    @Override
    Attempt begin(Work code, boolean tracked) throws Throwable {
        AttemptDeadline deadline = call.enforcedDeadline();
        boolean callerWaitsOnThisThread = handedOut == null && isOnStartingThread();
        return deadline == null || callerWaitsOnThisThread
                ? super.begin(code, tracked)
                : new Invocation(call.fork(deadline, true), code, tracked);
    }

    @Override
    protected Attempt attempt(@Nullable Object returned, boolean tracked) {
        // A subclass may not support these methods, as the JDK's minimal stage does not.
        if (returned instanceof CompletableFuture<?> future
                && (future.getClass() == CompletableFuture.class || future instanceof Result)
                && future.isDone()
                && !future.isCompletedExceptionally()) {
            return ready(future.join());
        }
        if (!(returned instanceof CompletionStage<?> stage)) {
            return ready(returned);
        }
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
        result.driver = null;
        complete(result);
        if (handedOut != null && methodHoldsStartingThread) {
            complete(handedOut);
        }
    }

    private void complete(CompletableFuture<@Nullable Object> future) {
        Throwable error = call.error();
        if (error == null) {
            future.complete(call.value());
        } else {
            future.completeExceptionally(error);
        }
    }

    /** The caller's future. It forwards a cancellation itself, which costs less than a dependent stage would. */
    private static final class Result extends CompletableFuture<@Nullable Object> {
        /** Null once the call has ended, so that a future that is kept, as in a cache, does not keep the call. */
        private @Nullable FutureDriver driver;

        Result(FutureDriver driver) {
            this.driver = driver;
        }

        @Override
        public boolean cancel(boolean mayInterruptIfRunning) {
            return forwardCancel(super.cancel(mayInterruptIfRunning));
        }

        @Override
        public boolean completeExceptionally(Throwable error) {
            return forwardCancel(super.completeExceptionally(error));
        }

        private boolean forwardCancel(boolean changed) {
            FutureDriver running = driver;
            if (running != null && isCancelled()) {
                running.cancel();
            }
            return changed;
        }
    }

    /**
     * An attempt that includes the method's own run, so that the call can time out before the method has returned its
     * future. The method runs under a fork, which keeps the deadline after the call has moved on.
     */
    private final class Invocation implements Attempt {
        private final CallState fork;
        private final Work code;
        private final boolean tracked;
        private final AtomicBoolean claimed = new AtomicBoolean();

        /** The attempt that waits for the method's future. It is empty if the method threw. */
        private final CompletableFuture<Optional<Attempt>> returned = new CompletableFuture<>();

        private volatile boolean unwinding;

        Invocation(CallState fork, Work code, boolean tracked) {
            this.fork = fork;
            this.code = code;
            this.tracked = tracked;
            fork.hasWaited = true;
            fork.setStarted(true);
        }

        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> done) {
            if (claimed.getAndSet(true)) {
                return;
            }
            Attempt futureAttempt;
            try {
                futureAttempt = attempt(invoke(), tracked);
            } catch (Throwable thrown) {
                if (!fork.started()) {
                    call.setStarted(false);
                }
                returned.complete(Optional.empty());
                done.accept(null, thrown);
                return;
            }
            returned.complete(Optional.of(futureAttempt));
            futureAttempt.start(done);
        }

        private @Nullable Object invoke() throws Throwable {
            boolean first = isOnStartingThread();
            Call outer = CurrentCall.get();
            CurrentCall.set(fork);
            if (first) {
                methodHoldsStartingThread = true;
            }
            try {
                return fork.runInterruptibly(code);
            } finally {
                if (first) {
                    methodHoldsStartingThread = false;
                }
                CurrentCall.set(outer);
            }
        }

        @Override
        public long nanosToUnwind() {
            boolean waits = !unwinding && !returned.isDone();
            unwinding = true;
            return waits ? UNWIND_NANOS : 0;
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            if (!claimed.getAndSet(true)) {
                return null;
            }
            return returned.thenCompose(futureAttempt -> {
                CompletionStage<?> work =
                        futureAttempt.isEmpty() ? null : futureAttempt.get().stop(cancelledByCaller);
                return work == null ? CompletableFuture.completedFuture(true) : work.handle((value, error) -> true);
            });
        }
    }
}
