package dev.resilience.internal.kotlin;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.reactor.ReactorContext;
import org.jspecify.annotations.Nullable;
import reactor.util.context.Context;

/** Makes a coroutine's call the current one on each thread that runs the coroutine, or one of its children. */
final class CallElement extends AbstractCoroutineContextElement implements ThreadContextElement<CallElement.Saved> {
    private static final CoroutineContext.Key<CallElement> KEY = new CoroutineContext.Key<>() {};

    record Saved(@Nullable Call call, @Nullable Request request) {}

    private final @Nullable Call call;

    /** @param context the context of the coroutine that is about to run */
    CallElement(CoroutineContext context) {
        super(KEY);
        this.call = reactorContextOf(context).getOrDefault(Call.class, null);
    }

    static Context reactorContextOf(CoroutineContext context) {
        ReactorContext element = context.get(ReactorContext.Key);
        return element == null ? Context.empty() : element.getContext();
    }

    /** Code further in, such as a cached function, may have put a nested call in Reactor's context. */
    @Override
    public Saved updateThreadContext(CoroutineContext context) {
        Saved saved = new Saved(CurrentCall.get(), CurrentCall.request());
        Call innermost = reactorContextOf(context).getOrDefault(Call.class, call);
        if (innermost != null) {
            CurrentCall.set(innermost);
            CurrentCall.setRequest(innermost.request());
        }
        return saved;
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Saved saved) {
        CurrentCall.set(saved.call);
        CurrentCall.setRequest(saved.request);
    }
}
