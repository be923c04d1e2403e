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

/** The policy that takes a call or a request through the server's threads and its flow's gate, and measures it. */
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
            parent = null; // Nobody waits for this call any longer, so it is work of its own.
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
        Rank rank = priority != null ? Rank.of(priority) : flow.history.reached.orBetter(Rank.NONE);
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
        // A request whose time goes to features is refused by those, which may have fallbacks.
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
        Ticket.Refusal refusal = ticket.refusal(call, call.holdsThread());
        if (refusal != Ticket.Refusal.ALLOWED || ticket.page != null) {
            return Decision.PASS;
        }
        controller.identify(ticket);
        Claim claim = new Claim(
                ticket, last.gate().shareOf(ticket), refusal, call.holdsThread(), 0, false, controller.callers, now);
        Pressure cause = lacksThread(call, ticket, now)
                ? controller.threads
                : last.gate().wouldRefuse(claim);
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
                && controller.threads.refuses(ticket, ticket.refusal(call, true), now);
    }

    private Decision admit(Call call, Ticket ticket, boolean mayHold) {
        long now = CallState.of(call).admissionTime();
        if (ticket.rank.isImportant()) {
            controller.threads.noteImportantWork(now);
        }
        // Nested calls pass gates only in falling order of priority, so they never wait for each other in a circle.
        if (controller.mode() == Mode.OFF || ticket.isCoveredByParent()) {
            return start(call, ticket, now, now);
        }
        if (mayHold && lacksThread(call, ticket, now)) {
            flow.window.suspectQueue();
            if (flow.refuse(ticket, controller.threads) instanceof Decision.Refusal refusal) {
                return ended(ticket, refusal);
            }
        }
        if (flow.tryEnter(0)) {
            return enter(call, ticket, now, now);
        }
        if (!flow.window.baseline.isMeasured() && !holdsUnmeasured(ticket.rank, now)) {
            return force(call, ticket, now, now);
        }
        flow.window.noteDemand(now);
        Ticket.Refusal refusal = ticket.refusal(call, call.holdsThread());
        boolean cannotWait = (ticket.page != null && refusal != Ticket.Refusal.AT_THE_BOUND)
                || ticket.holdsConnection()
                || (call.holdsThread() && (!controller.host.mayBlock() || controller.host.inTransaction()));
        if (mayHold && !cannotWait && !ticket.exempt) {
            return await(call, ticket, refusal, now);
        }
        if (mayHold
                && refusal == Ticket.Refusal.ALLOWED
                && flow.window.isHoldingBack(now)
                && flow.refuse(ticket, flow) instanceof Decision.Refusal refused) {
            return ended(ticket, refused);
        }
        return force(call, ticket, now, now);
    }

    private Decision await(Call call, Ticket ticket, Ticket.Refusal refusal, long now) {
        Claim claim = new Claim(ticket, flow.share, refusal, call.holdsThread(), 0, false, controller.callers, now);
        Ticket parent = ticket.parent;
        if (!flow.isEnforcing()) {
            return shadow(call, ticket, claim);
        }
        if (parent != null) {
            parent.countWait(1);
        }
        controller.join(flow, claim);
        Function<Boolean, Decision> resume = wanted -> {
            if (parent != null) {
                parent.countWait(-1);
            }
            if (flow.endWait(claim)) {
                if (wanted) {
                    return enter(call, ticket, now, controller.now());
                }
                flow.release();
            }
            DeadlineScope deadline = call.deadline();
            Pressure cause = claim.dismissedFor;
            if (deadline != null && deadline.isExpired() && cause == null && !Flow.leavesEarly(claim)) {
                call.end(deadline.exceeded(null), Outcome.REFUSED);
            } else if (!wanted) {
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
        return claim.signal.isDone()
                ? resume.apply(true)
                : new Decision.Wait(
                        Flow.patience(call.deadline(), claim, flow.holdNanos()),
                        claim.signal,
                        () -> resume.apply(true),
                        () -> resume.apply(false));
    }

    /** The claim only stands in the queue for its call, to learn what would become of it. */
    private Decision shadow(Call call, Ticket ticket, Claim claim) {
        controller.join(flow, claim);
        Permit permit = start(call, ticket, claim.since, claim.since);
        var unused = claim.signal.thenRun(() -> {
            Pressure cause = claim.dismissedFor;
            if (cause != null) {
                flow.refuse(ticket, cause);
            }
        });
        return (Permit) ended -> {
            if (flow.endWait(claim)) {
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
     * Nothing is known of a flow until a call of it has ended, so it is held back only as a precaution, for P0 and P1. Its
     * window grows with time alone, which a test's clock does not give.
     */
    private boolean holdsUnmeasured(Rank rank, long now) {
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
                    ticket.parent.excuse(end - arrival);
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
