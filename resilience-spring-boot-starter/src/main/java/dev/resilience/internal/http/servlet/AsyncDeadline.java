package dev.resilience.internal.http.servlet;

import dev.resilience.core.Deadline;
import dev.resilience.core.TimeSource;
import dev.resilience.internal.http.RequestState;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.async.AsyncWebRequest;
import org.springframework.web.context.request.async.CallableProcessingInterceptor;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.DeferredResultProcessingInterceptor;
import org.springframework.web.context.request.async.WebAsyncManager;
import org.springframework.web.context.request.async.WebAsyncUtils;

/** Applies a request's deadline to a handler that replies later, from another thread. */
final class AsyncDeadline implements DeferredResultProcessingInterceptor, CallableProcessingInterceptor {
    private final Deadline deadline;
    private final TimeSource time;
    private final HttpServletResponse response;
    private volatile Runnable cancel = () -> {};

    private AsyncDeadline(Deadline deadline, TimeSource time, HttpServletResponse response) {
        this.deadline = deadline;
        this.time = time;
        this.response = response;
    }

    static void hold(Deadline deadline, TimeSource time, HttpServletRequest request, HttpServletResponse response) {
        AsyncDeadline interceptor = new AsyncDeadline(deadline, time, response);
        WebAsyncManager manager = WebAsyncUtils.getAsyncManager(request);
        manager.registerDeferredResultInterceptor(AsyncDeadline.class, interceptor);
        manager.registerCallableInterceptor(AsyncDeadline.class, interceptor);
    }

    /** Futures, publishers and emitters all come as a DeferredResult. A stream that has begun is not stopped. */
    @Override
    public <T> void preProcess(NativeWebRequest request, DeferredResult<T> result) {
        cancel = time.schedule(
                deadline.remainingNanos(),
                () -> time.execute(AsyncDeadline.class, () -> {
                    if (!result.isSetOrExpired() && !response.isCommitted()) {
                        result.setErrorResult(deadline.exceeded(null));
                    }
                }));
    }

    @Override
    public <T> void afterCompletion(NativeWebRequest request, DeferredResult<T> result) {
        cancel.run();
    }

    /**
     * A Callable can only be stopped by the container's timeout. A StreamingResponseBody also runs as a Callable, and
     * is not stopped.
     */
    @Override
    public <T> void beforeConcurrentHandling(NativeWebRequest request, Callable<T> task) {
        if (!isHandler(task)) {
            if (request.getAttribute(RequestState.ATTRIBUTE, RequestAttributes.SCOPE_REQUEST)
                    instanceof RequestState state) {
                state.endDeadline();
            }
        } else if (request instanceof AsyncWebRequest async) {
            async.setTimeout(deadline.remaining().toMillis() + 1);
        }
    }

    private static boolean isHandler(Callable<?> task) {
        return !task.getClass().getName().contains("StreamingResponseBody");
    }

    /** Spring interrupts the task before it asks {@link #handleTimeout}, so what the task throws may come first. */
    @Override
    public <T> void postProcess(NativeWebRequest request, Callable<T> task, @Nullable Object result) {
        if (result instanceof Exception error
                && isHandler(task)
                && deadline.isExpired()
                && (Thread.currentThread().isInterrupted()
                        || NestedExceptionUtils.getMostSpecificCause(error) instanceof InterruptedException)) {
            throw deadline.exceeded(error);
        }
    }

    @Override
    public <T> Object handleTimeout(NativeWebRequest request, Callable<T> task) {
        return deadline.isExpired() ? deadline.exceeded(null) : RESULT_NONE;
    }
}
