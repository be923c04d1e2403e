package dev.resilience.core.internal;

import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.spi.Observers;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The application's classifiers, in order. One that throws cannot fail the call, whose work is already done. */
final class Classifiers implements OutcomeClassifier {
    private final Observers failures = new Observers("An OutcomeClassifier failed, which counts as no opinion");

    private volatile OutcomeClassifier[] all = {};

    synchronized void add(OutcomeClassifier classifier) {
        OutcomeClassifier[] more = Arrays.copyOf(all, all.length + 1);
        more[more.length - 1] = classifier;
        all = more;
    }

    @Override
    public Verdict classify(@Nullable Object result, @Nullable Throwable error) {
        for (OutcomeClassifier each : all) {
            try {
                Verdict verdict = each.classify(result, error);
                if (verdict != null && verdict != Verdict.NO_OPINION) {
                    return verdict;
                }
            } catch (Throwable thrown) {
                failures.report(thrown);
            }
        }
        return Verdict.NO_OPINION;
    }
}
