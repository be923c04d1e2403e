package dev.resilience.core.internal;

import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.Supervisor.Supervision;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Runs a plan on the caller's thread, which also does any waiting. */
public final class BlockingDriver {
    /** The depth of a supervision, which is outside the plan's first policy. */
    private static final int OUTSIDE = -1;

    private BlockingDriver() {}

    /** Leaves the result in the call, and throws nothing. */
    public static void run(Call call, Work work) {
        Call outer = Ambient.call();
        call.nestIn(outer);
        Ambient.setCall(call);
        try {
            Supervisor supervisor = call.attached(Supervisor.class);
            Supervision supervision = supervisor == null ? null : supervisor.supervise(call);
            enter(call, supervision == null ? 0 : OUTSIDE, work, supervision);
        } finally {
            Ambient.setCall(outer);
        }
    }

    private static void enter(Call call, int depth, Work work, @Nullable Supervision supervision) {
        Policy[] policies = call.plan.policies;
        if (depth >= call.plan.pastFallbacks && call.endIfLate()) {
            return;
        }
        if (depth == policies.length) {
            call.setStarted(true);
            attempt(call, work);
            return;
        }
        try {
            Decision decision = supervision != null && depth == OUTSIDE ? supervision : policies[depth].acquire(call);
            while (decision != Decision.DONE) {
                if (decision instanceof Decision.Refusal refusal) {
                    call.end(refusal.exception(), Outcome.REFUSED);
                    decision = supervision == null ? Decision.DONE : supervision.onRefusal(policies[depth]);
                } else if (decision instanceof Decision.Instead instead) {
                    attempt(call, work.replaceWith(instead.work()));
                    return;
                } else if (decision instanceof Decision.Wait wait) {
                    decision = await(call, supervision == null ? wait : supervision.onWait(wait));
                } else {
                    Permit permit = (Permit) decision;
                    if (supervision != null && permit.isProbe()) {
                        supervision.onProbe();
                    }
                    enter(call, depth + 1, work, supervision);
                    decision = permit.release(call);
                }
            }
        } catch (Throwable thrown) {
            call.abort(thrown);
        }
    }

    private static void attempt(Call call, Work work) {
        try {
            Detacher detacher = call.detacher();
            Span timer = call.timer();
            call.succeed(detacher == null || timer == null ? Alarm.run(call, work) : detacher.run(call, timer, work));
        } catch (Throwable thrown) {
            call.fail(thrown);
            if (thrown instanceof InterruptedException) {
                Alarm.ringAgain(); // A fallback may hide this from the call whose alarm it was.
            }
        }
    }

    private static Decision await(Call call, Decision.Wait wait) throws ExecutionException {
        TimeSource time = call.plan.engine.time();
        long start = time.nanos();
        Runnable cancel = time.schedule(wait.nanos(), () -> wait.signal().complete(null));
        try {
            wait.signal().get();
            return wait.resume().get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return wait.giveUp().get();
        } finally {
            cancel.run();
            call.addSpent(time.nanos() - start);
        }
    }
}
