package dev.resilience.internal.http;

import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Traffic;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.web.LoudestCallers;
import inet.ipaddr.IPAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Classifies how requests end, and counts them for the traffic meters, the canaries and the record of refusals. */
public final class RequestOutcomes {
    private final HttpRuleDefinitions definitions;
    private final LoudestCallers loudest;
    private final RefusalLog refusals;

    RequestOutcomes(HttpRuleDefinitions definitions, LoudestCallers loudest, RefusalLog refusals) {
        this.definitions = definitions;
        this.loudest = loudest;
        this.refusals = refusals;
    }

    /**
     * Records what ended a request, whether the starter or the application replies. A refusal counts against the caller
     * only once.
     */
    public void recordProblem(RequestState request, ProblemResponses.Problem problem) {
        if (problem.refusal() && !request.wasRefused()) {
            RequestState.Identity known = request.identity;
            loudest.count(true, request.ip(), known.user(), known.tenant());
            if (problem.equals(ProblemResponses.DENIED)) {
                IPAddress proxy = definitions.http.settings().deny().deniedProxy(request);
                refusals.record(
                        request,
                        proxy == null ? null : "ip:" + IpRanges.clientKey(proxy),
                        "http.deny",
                        problem.reason());
            } else if (!request.recorded) {
                refusals.record(request, null, Objects.requireNonNullElse(problem.guard(), "http"), problem.reason());
            }
        }
        request.problem = problem;
    }

    /**
     * Whether a handler's exception is a failure, and not the application's own answer to the request. Unlike a guard's
     * classification, it counts an {@link InterruptedException}, which is how a rule's timeout stops a handler.
     */
    public boolean isFailure(Throwable error) {
        Host host = definitions.engine.host();
        return switch (definitions.engine.classifier().classify(null, error)) {
            case SUCCESS, BUSINESS_ERROR -> false;
            case FAILURE -> host.classify(error) != Outcome.REFUSED;
            case NO_OPINION -> host.classify(error) == Outcome.FAILURE && !host.isApplicationAnswer(error);
        };
    }

    /**
     * Counts a request by its reply. A 500 that only results from a client's disconnect is not a failure.
     *
     * @param error what the request ended with, whether or not the application handled it
     * @param unanswered whether that error replaces the reply, or interrupts it
     */
    public void count(RequestState request, @Nullable Throwable error, boolean unanswered) {
        long now = definitions.engine.time().nanos();
        boolean failed = (unanswered || request.hasFailed()) && (error == null || !isCancel(error));
        if (request.match != null && !request.match.actuator()) {
            Traffic.Result unlessRefused = failed ? Traffic.Result.FAILED : Traffic.Result.SERVED;
            Traffic.Result reply = request.wasRefused() ? Traffic.Result.REFUSED : unlessRefused;
            request.countIn(definitions.engine.traffic(), request.rank(), reply, now - request.arrivedAt);
        }
        if (request.identified && request.deferredRefusal() == null) {
            for (Canary canary : request.requiredMatch().canaries()) {
                canary.record(request.variants.contains(canary), failed, now - request.identifiedAt);
            }
        }
    }

    /** Whether this error only says that the client has disconnected. */
    public boolean isCancel(Throwable error) {
        return definitions.engine.host().classify(error) == Outcome.CANCELLED;
    }
}
