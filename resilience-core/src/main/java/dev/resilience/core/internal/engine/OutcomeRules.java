package dev.resilience.core.internal.engine;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.OutcomeClassifier.Verdict;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.settings.GuardSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Classifies one plan's attempts: by its guards' settings, then by the application's classifiers, and then by the host.
 */
public final class OutcomeRules {
    private final Observers expressions = new Observers("A fail-when expression failed, and counts as false");
    private final Host host;
    private final OutcomeClassifier classifier;

    /** The types that are business errors, when they are thrown directly. */
    private final List<Class<? extends Throwable>> ignored;

    /** The types that are failures, also when they are the cause of another exception. */
    private final List<Class<? extends Throwable>> failures;

    private final @Nullable Predicate<@Nullable Object> failWhen;

    /**
     * Merges the guards' rules. A catch-all type in {@code retry-on} only repeats the default, so it does not turn
     * "access denied" into a failure.
     */
    OutcomeRules(Engine engine, List<NamedGuard.Binding> guards) {
        host = engine.host();
        classifier = engine.classifier();
        ignored = guards.stream()
                .flatMap(guard -> guard.settings().ignore().stream())
                .toList();
        failures = guards.stream()
                .map(NamedGuard.Binding::settings)
                .flatMap(guard -> Stream.concat(
                        guard.failOn().stream(), guard.retryOn().stream().filter(type -> !Causes.isCatchAll(type))))
                .toList();
        Predicate<@Nullable Object> any = null;
        for (NamedGuard.Binding guard : guards) {
            Predicate<@Nullable Object> own = guard.failWhen();
            any = own == null ? any : any == null ? own : any.or(own);
        }
        failWhen = any;
    }

    /** A message for each listed exception type whose outcome no setting can change. */
    public static List<String> mistakesIn(GuardSettings settings) {
        List<String> mistakes = new ArrayList<>();
        for (var list : List.of(
                Map.entry("ignore", settings.ignore()),
                Map.entry("fail-on", settings.failOn()),
                Map.entry("retry-on", settings.retryOn()))) {
            for (Class<?> type : list.getValue()) {
                Outcome fixed = fixedOutcome(type);
                if (fixed != null) {
                    mistakes.add(list.getKey() + " names " + type.getSimpleName() + ", which has no effect: "
                            + explain(fixed));
                }
            }
        }
        return mistakes;
    }

    private static String explain(Outcome fixed) {
        return switch (fixed) {
            case FATAL -> "an Error passes through every guard. Remove it.";
            case REFUSED ->
                "a refusal is never retried and never counts against a breaker. Remove it. To wait for a permit, set"
                        + " max-wait on the rate limit or bulkhead.";
            default -> "a cancelled call is never retried and never counts against a breaker. Remove it.";
        };
    }

    /** The outcome that this type has whatever the settings say, or null if they may decide. */
    private static @Nullable Outcome fixedOutcome(Class<?> type) {
        if (Error.class.isAssignableFrom(type)) {
            return Outcome.FATAL;
        }
        if (RefusedException.class.isAssignableFrom(type)) {
            return Outcome.REFUSED;
        }
        return InterruptedException.class.isAssignableFrom(type) || CancellationException.class.isAssignableFrom(type)
                ? Outcome.CANCELLED
                : null;
    }

    /** What the settings or a classifier say about an exception. */
    Verdict verdictOn(Throwable error) {
        if (fixedOutcome(error) != null) {
            return Verdict.NO_OPINION;
        }
        for (Class<? extends Throwable> type : ignored) {
            if (type.isInstance(error)) {
                return Verdict.BUSINESS_ERROR;
            }
        }
        return Causes.includeAny(error, failures) ? Verdict.FAILURE : classifier.classify(null, error);
    }

    /** The outcome of an exception, given {@link #verdictOn its verdict}. */
    Outcome classify(Throwable error, Verdict verdict) {
        Outcome fixed = fixedOutcome(error);
        if (fixed != null) {
            return fixed;
        }
        if (verdict == Verdict.SUCCESS || verdict == Verdict.BUSINESS_ERROR) {
            return Outcome.BUSINESS;
        }
        Outcome byHost = host.classify(error);
        // A call that a dependency shed is a refusal, and repeating it would add to the overload.
        return verdict == Verdict.FAILURE && byHost != Outcome.REFUSED ? Outcome.FAILURE : byHost;
    }

    private static @Nullable Outcome fixedOutcome(Throwable error) {
        return error instanceof DeadlineExceededException late && late.isRemote()
                ? Outcome.REFUSED
                : fixedOutcome(error.getClass());
    }

    /** Whether a result is a success, a failure or a business error. */
    Outcome classifyResult(@Nullable Object result) {
        try {
            if (failWhen != null && failWhen.test(result)) {
                return Outcome.FAILURE;
            }
        } catch (RuntimeException thrown) {
            expressions.report(thrown); // The work is done, and its caller must get the result.
        }
        if (result == null) {
            return Outcome.SUCCESS;
        }
        return switch (classifier.classify(result, null)) {
            case SUCCESS -> Outcome.SUCCESS;
            case FAILURE -> Outcome.FAILURE;
            case BUSINESS_ERROR -> Outcome.BUSINESS;
            case NO_OPINION -> host.isFailedResult(result) ? Outcome.FAILURE : Outcome.SUCCESS;
        };
    }
}
