package dev.resilience.core.internal.degradation;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.Work;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A fallback with no priority and no switch. It is outside all of a plan's guards, and applies to any failure or
 * refusal.
 */
public final class FallbackPolicy implements Policy, Permit {
    private final Engine engine;
    private final NamedGuard<?> guard;
    private final Function<Call, @Nullable Work> choice;

    private FallbackPolicy(Engine engine, NamedGuard<?> guard, Function<Call, @Nullable Work> choice) {
        this.engine = engine;
        this.guard = guard;
        this.choice = choice;
    }

    /** Creates the policy. Events and the {@code Degraded} header use the guard's name. */
    public static Policy.Placed of(Engine engine, NamedGuard<?> guard, Function<Call, @Nullable Work> choice) {
        return new Policy.Placed(Kind.FEATURE, -1, new FallbackPolicy(engine, guard, choice));
    }

    @Override
    public Decision acquire(Call call) {
        return this;
    }

    @Override
    public Decision release(Call call) {
        Work work = maySubstitute(engine, call) ? choice.apply(call) : null;
        return work == null ? DONE : serve(engine, guard, call, work);
    }

    /** Whether a fallback or a stale value may replace the call's result. */
    static boolean maySubstitute(Engine engine, Call call) {
        // A substitute would let the caller continue to a commit that must fail, or hide one that may have succeeded.
        return (call.outcome() == Outcome.FAILURE || call.outcome() == Outcome.REFUSED)
                && !CallState.of(call).hasFallenBack()
                && !engine.host().transactionDoomed()
                && Causes.find(call.cause(), OutcomeUnknownException.class) == null;
    }

    /**
     * Runs the fallback. Its event is published only after it has returned, since it may just rethrow the exception.
     */
    static Decision serve(Engine engine, NamedGuard<?> guard, Call call, Work fallback) {
        markDegraded(engine, guard, call);
        CallState.of(call).beginFallback();
        Throwable cause = call.cause();
        return new Decision.Instead(failed -> {
            Object result = fallback.run(failed);
            engine.publish(Event.Type.DEGRADED, guard.key(), "fallback", cause);
            return result;
        });
    }

    /** Records that a substitute answers in place of the guarded code. */
    static void markDegraded(Engine engine, NamedGuard<?> guard, Call call) {
        markRequest(guard, call);
        engine.host().onDegraded(call);
    }

    /** Lists the guard in the response's {@code Degraded} header. */
    static void markRequest(NamedGuard<?> guard, Call call) {
        Request request = call.request();
        if (request != null) {
            request.degrade(guard.name());
        }
    }
}
