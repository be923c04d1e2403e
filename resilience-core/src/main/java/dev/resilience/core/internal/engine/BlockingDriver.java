package dev.resilience.core.internal.engine;

import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineInterrupter;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Supervisor;
import dev.resilience.core.spi.Supervisor.Supervision;
import dev.resilience.core.spi.Work;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Runs a plan on the caller's thread, which also does any waiting. */
final class BlockingDriver {
    /** The depth of a supervision, which is outside the plan's first policy. */
    private static final int OUTSIDE = -1;

    private BlockingDriver() {}

    /** Stores the result in the call, and never throws. */
    static void run(CallState call, Work work) {
        Call outer = CurrentCall.get();
        call.nestIn(outer);
        CurrentCall.set(call);
        try {
            Supervisor supervisor = call.attached(Supervisor.class);
            Supervision supervision = supervisor == null ? null : supervisor.supervise(call);
            enter(call, supervision == null ? 0 : OUTSIDE, work, supervision);
        } finally {
            CurrentCall.set(outer);
        }
    }

    private static void enter(CallState call, int from, Work work, @Nullable Supervision supervision) {
        Policy[] policies = call.plan.policies;
        try {
            for (int depth = from; depth < call.plan.fallbackDepth || !call.endIfLate(); depth++) {
                if (depth == policies.length) {
                    call.setStarted(true);
                    attempt(call, work, true);
                    return;
                }
                Decision decision =
                        supervision != null && depth == OUTSIDE ? supervision : call.plan.acquire(depth, call);
                if (decision != Decision.PASS) {
                    follow(decision, call, depth, work, supervision);
                    return;
                }
            }
        } catch (Throwable thrown) {
            call.abort(thrown);
        }
    }

    /** Carries out the decisions of the policy at this depth, until that policy is done. */
    private static void follow(Decision first, CallState call, int depth, Work work, @Nullable Supervision supervision)
            throws ExecutionException {
        Decision decision = first;
        while (decision != Decision.DONE) {
            if (decision instanceof Decision.Refusal refusal) {
                call.refuse(refusal.exception());
                decision = supervision == null ? Decision.DONE : supervision.onRefusal(call.plan.policies[depth]);
            } else if (decision instanceof Decision.Instead instead) {
                attempt(call, work.replaceWith(instead.work()), false);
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
    }

    /** Only the result of the {@code guarded} code is classified, and not that of a substitute. */
    private static void attempt(CallState call, Work work, boolean guarded) {
        call.discardResult();
        try {
            DetachedExecutor detachedExecutor = call.detachedExecutor();
            AttemptDeadline deadline = call.enforcedDeadline();
            Object value = detachedExecutor == null || deadline == null
                    ? call.runInterruptibly(work)
                    : detachedExecutor.run(call, deadline, work);
            if (guarded) {
                call.returned(value);
            } else {
                call.succeed(value);
            }
        } catch (Throwable thrown) {
            call.fail(thrown);
            if (thrown instanceof InterruptedException) {
                // A fallback may hide the exception from the call whose deadline passed.
                DeadlineInterrupter.interruptAgain();
            }
        }
        call.stopStopwatch();
    }

    private static Decision await(CallState call, Decision.Wait wait) throws ExecutionException {
        Runnable endWait = call.beginWait(wait);
        try {
            wait.signal().get();
            return wait.resume().get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return wait.giveUp().get();
        } finally {
            endWait.run();
        }
    }
}
