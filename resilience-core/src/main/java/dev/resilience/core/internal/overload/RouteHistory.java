package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the requests of one route were seen to do. It lets a request be ranked, or refused, before its handler runs. */
final class RouteHistory {
    /** The refusal of a feature's call, where that refusal was also the reply to the request. */
    record Refused(Flow flow, OverloadControl.Feature feature, SheddingGate gate) {}

    /** The highest priority that its requests have reached. */
    volatile Rank reached = Rank.P3;

    /** Whether its last request ranked as P0 or P1. */
    volatile boolean important;

    volatile boolean callsFeatures;

    /** The one feature that every served request has called, and the one pool that it has used, unless they vary. */
    private volatile @Nullable Flow feature;

    private volatile @Nullable SheddingGate pool;
    private volatile boolean featureVaries;
    private volatile boolean poolVaries;
    private volatile @Nullable Refused refused;

    void record(Ticket request, Outcome outcome) {
        if (important != request.rank.isImportant()) {
            important = request.rank.isImportant();
        }
        Ticket first = request.firstFeature;
        if (first != null && (!callsFeatures || request.reached.outranks(reached))) {
            callsFeatures = true;
            reached = reached.orHigher(request.reached);
        }
        if (featureVaries || (outcome != Outcome.SUCCESS && outcome != Outcome.REFUSED)) {
            return;
        }
        SheddingGate gate = first == null ? null : first.refusedAt;
        if (first == null || first.feature == null) {
            featureVaries = outcome == Outcome.SUCCESS;
        } else if (request.severalFeatures
                || first.hasFallback
                || (feature != null && !first.flow.equals(feature))
                || (gate != null && outcome == Outcome.SUCCESS)) {
            featureVaries = true;
        } else if (gate != null) {
            refused = new Refused(first.flow, first.feature, gate);
        } else if (feature == null) {
            pool = first.pool();
            feature = first.flow;
        } else if (!poolVaries && outcome == Outcome.SUCCESS && !Objects.equals(first.pool(), pool)) {
            poolVaries = true;
        }
    }

    /** The last refusal, if the next request is sure to meet the same gate, and that gate still has a queue. */
    @Nullable
    Refused lastRefusal() {
        Refused last = refused;
        return last == null
                        || featureVaries
                        || (poolVaries && !last.gate.equals(last.flow))
                        || (last.gate.waiting() == 0 && last.flow.controller.threads.hasRoom())
                ? null
                : last;
    }
}
