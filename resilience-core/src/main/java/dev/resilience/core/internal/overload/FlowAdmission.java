package dev.resilience.core.internal.overload;

import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.settings.Mode;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The policy that admits a call or a request to its flow, and measures it. It checks the server's threads, and then the
 * flow's gate.
 */
final class FlowAdmission implements OverloadControl.Admission {
    private final OverloadController controller;
    private final Flow flow;

    FlowAdmission(OverloadController controller, Flow flow) {
        this.controller = controller;
        this.flow = flow;
    }

    @Override
    public Policy.Placed forFeature(OverloadControl.Feature feature, Predicate<Call> hasFallback) {
        return new Policy.Placed(Policy.Placed.METER, call -> admitFeature(call, feature, hasFallback.test(call)));
    }

    @Override
    public void close() {
        flow.closed = true;
        controller.flows.remove(flow);
    }

    private Decision admitFeature(Call call, OverloadControl.Feature feature, boolean hasFallback) {
        Priority priority = Objects.requireNonNull(call.priority());
        Ticket parent = Ticket.of(call.parent());
        OverloadControl.Background background = call.attached(OverloadControl.Background.class);
        if (parent != null && (parent.root.ended || !Objects.equals(background, parent.root.background))) {
            parent = null; // Its parent does not wait for it, so it is independent work.
        }
        // P0 work inside admitted work stays P0, whichever tenant it is for.
        boolean covered = priority == Priority.P0 && parent != null && parent.rank != Rank.NONE;
        Ticket ticket = new Ticket(
                flow, parent, Rank.of(covered ? priority : call.rank(priority)), hasFallback, feature.isExempt());
        ticket.feature = feature;
        if (parent == null) {
            ticket.background = background;
        } else {
            ticket.noteInRoot();
            controller.identify(ticket);
        }
        return admit(call, ticket, true);
    }

    @Override
    public Decision admitRequest(Call call, @Nullable Priority priority) {
        Rank rank = priority != null ? Rank.of(priority) : flow.history.reached.orHigher(Rank.NONE);
        Ticket earlier = Ticket.of(call.parent());
        if (earlier != null && Objects.equals(earlier.root.request, call.request())) {
            earlier.root.rank = rank; // Its tenant has become known.
            Ticket ticket = new Ticket(flow, earlier, rank, false, false);
            earlier.root.firstFeature = ticket;
            return admit(call, ticket, true);
        }
        Ticket ticket = new Ticket(flow, null, rank, false, false);
        ticket.request = call.request();
        controller.identify(ticket);
        // If a request spends its time in features, leave it to them to refuse, because they may have fallbacks.
        return admit(call, ticket, priority != null || flow.worksOutsideFeatures());
    }

    @Override
    public boolean mayRefuseEarly() {
        return flow.history.lastRefusal() != null;
    }

    @Override
    public Decision refuseEarly(Call call) {
        RouteHistory.Refused last = flow.history.lastRefusal();
        Ticket request = Ticket.of(call);
        if (last == null || request == null || !last.flow().isEnforcing()) {
            return Decision.PASS;
        }
        long now = controller.now();
        Ticket ticket = new Ticket(
                last.flow(),
                request,
                Rank.of(call.rank(last.feature().priority())),
                false,
                last.feature().isExempt());
        Sheddable sheddable = ticket.sheddable(call, call.holdsThread());
        if (sheddable != Sheddable.ALWAYS || ticket.enclosingRank != null) {
            return Decision.PASS;
        }
        controller.identify(ticket);
        QueuedCall queued = new QueuedCall(
                ticket, last.gate().shareOf(ticket), sheddable, call.holdsThread(), 0, false, controller.callers, now);
        LimitedResource cause = lacksThread(call, ticket, now)
                ? controller.threads
                : last.gate().refuseBeforeJoining(queued);
        if (cause == null) {
            return Decision.PASS;
        }
        last.feature().onRefusedEarly(call);
        return last.flow().refuse(ticket, cause);
    }

    private boolean lacksThread(Call call, Ticket ticket, long now) {
        return !controller.threads.hasRoom()
                && call.holdsThread()
                && ticket.holdsServerThread()
                && controller.threads.refuses(ticket, ticket.sheddable(call, true), now);
    }

    private Decision admit(Call call, Ticket ticket, boolean mayDelay) {
        long now = CallState.of(call).admissionTime();
        if (ticket.rank.isImportant()) {
            controller.threads.noteImportantWork(now);
        }
        // Nested calls pass gates only in falling order of priority, so they cannot deadlock.
        if (controller.mode() == Mode.OFF || ticket.isCoveredByParent()) {
            return start(call, ticket, now, now);
        }
        if (mayDelay && lacksThread(call, ticket, now)) {
            flow.window.suspectQueue();
            if (flow.refuse(ticket, controller.threads) instanceof Decision.Refusal refusal) {
                return ended(ticket, refusal);
            }
        }
        if (flow.tryEnter(0)) {
            return enter(call, ticket, now, now);
        }
        if (!flow.window.baseline.isMeasured() && !limitsUnmeasured(ticket.rank, now)) {
            return force(call, ticket, now, now);
        }
        flow.window.noteDemand(now);
        Sheddable sheddable = ticket.sheddable(call, call.holdsThread());
        boolean cannotWait = (ticket.enclosingRank != null && sheddable != Sheddable.WHEN_QUEUE_IS_FULL)
                || ticket.holdsConnection()
                || (call.holdsThread() && (!controller.host.mayBlock() || controller.host.inTransaction()));
        if (mayDelay && !cannotWait && !ticket.exempt) {
            return await(call, ticket, sheddable, now);
        }
        if (mayDelay
                && sheddable == Sheddable.ALWAYS
                && flow.window.isHoldingBack(now)
                && flow.refuse(ticket, flow) instanceof Decision.Refusal refused) {
            return ended(ticket, refused);
        }
        return force(call, ticket, now, now);
    }

    private Decision await(Call call, Ticket ticket, Sheddable sheddable, long now) {
        QueuedCall queued =
                new QueuedCall(ticket, flow.share, sheddable, call.holdsThread(), 0, false, controller.callers, now);
        Ticket parent = ticket.parent;
        if (!flow.isEnforcing()) {
            return shadow(call, ticket, queued);
        }
        if (parent != null) {
            parent.countWait(1);
        }
        controller.join(flow, queued);
        Function<Boolean, Decision> resume = stillWaiting -> {
            if (parent != null) {
                parent.countWait(-1);
            }
            if (flow.endWait(queued)) {
                if (stillWaiting) {
                    return enter(call, ticket, now, controller.now());
                }
                flow.release();
            }
            DeadlineScope deadline = call.deadline();
            LimitedResource cause = queued.dismissedFor;
            if (deadline != null && deadline.isExpired() && cause == null && !queued.leavesBeforeDeadline()) {
                call.end(deadline.exceeded(null), Outcome.REFUSED);
            } else if (!stillWaiting) {
                call.end(
                        new CancellationException("The wait for " + flow.name() + " was interrupted"),
                        Outcome.CANCELLED);
            } else if (flow.refuse(ticket, cause == null ? flow : cause) instanceof Decision.Refusal refused) {
                return ended(ticket, refused);
            } else {
                return force(call, ticket, now, controller.now());
            }
            return ended(ticket, Decision.DONE);
        };
        return queued.signal.isDone()
                ? resume.apply(true)
                : new Decision.Wait(
                        queued.maxWaitNanos(call.deadline(), flow.holdNanos()),
                        queued.signal,
                        () -> resume.apply(true),
                        () -> resume.apply(false));
    }

    /** The call goes on at once. Its waiter stays in the queue only to show what would have happened. */
    private Decision shadow(Call call, Ticket ticket, QueuedCall queued) {
        controller.join(flow, queued);
        Permit permit = start(call, ticket, queued.since, queued.since);
        var unused = queued.signal.thenRun(() -> {
            LimitedResource cause = queued.dismissedFor;
            if (cause != null) {
                flow.refuse(ticket, cause);
            }
        });
        return (Permit) ended -> {
            if (flow.endWait(queued)) {
                flow.release();
            }
            return permit.release(ended);
        };
    }

    private Decision ended(Ticket ticket, Decision decision) {
        if (ticket.parent == null) {
            controller.end(ticket);
        }
        return decision;
    }

    /**
     * Nothing is known about a flow until one of its calls has ended. Until then it is limited only to protect P0 and
     * P1. Its window then grows with time alone, so it is not limited under a test's manual clock.
     */
    private boolean limitsUnmeasured(Rank rank, long now) {
        return Rank.NONE.outranks(rank)
                && controller.threads.hasImportantWork(now)
                && !(controller.time instanceof ManualTime);
    }

    private Permit force(Call call, Ticket ticket, long arrival, long now) {
        flow.forceEnter();
        return enter(call, ticket, arrival, now);
    }

    private Permit enter(Call call, Ticket ticket, long arrival, long now) {
        ticket.gated = true;
        return start(call, ticket, arrival, now);
    }

    private Permit start(Call asking, Ticket ticket, long arrival, long now) {
        CallState call = CallState.of(asking);
        ticket.start = now;
        call.setTicket(ticket);
        call.addSpent(-now);
        return ignored -> {
            long end = controller.now();
            call.addSpent(end);
            boolean answered = call.outcome() == Outcome.SUCCESS || call.outcome() == Outcome.BUSINESS;
            if (ticket.gated) {
                if (ticket.parent != null) {
                    ticket.parent.excludeFromLatency(end - arrival);
                }
                flow.finish(ticket, call.outcome(), call.holdsThread(), end);
            }
            if (answered && ticket.rank == Rank.P0 && ticket.isFeature()) {
                controller.callers.noteServed(ticket.root.caller, end);
            }
            return ended(ticket, Decision.DONE);
        };
    }
}
