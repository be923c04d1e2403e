package dev.resilience.core.internal.engine;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.settings.GuardSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The exception rules of one method's guards. They take precedence over the host's rules.
 *
 * @param ignored the types that are business errors, when they are thrown directly
 * @param failures the types that are failures, also when they are the cause of another exception
 */
public record ExceptionRules(List<Class<? extends Throwable>> ignored, List<Class<? extends Throwable>> failures) {
    /**
     * Merges the guards' rules. A catch-all type in {@code retry-on} only repeats the default, so it does not turn
     * "access denied" into a failure.
     */
    static ExceptionRules of(List<? extends GuardSettings> guards) {
        return new ExceptionRules(
                guards.stream().flatMap(guard -> guard.ignore().stream()).toList(),
                guards.stream()
                        .flatMap(guard -> Stream.concat(
                                guard.failOn().stream(),
                                guard.retryOn().stream().filter(type -> !Causes.isCatchAll(type))))
                        .toList());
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

    Outcome classify(Throwable error, Host host) {
        Outcome fixed = fixedOutcome(error.getClass());
        if (fixed != null) {
            return fixed;
        }
        if (error instanceof DeadlineExceededException late && late.isRemote()) {
            return Outcome.REFUSED;
        }
        for (Class<? extends Throwable> type : ignored) {
            if (type.isInstance(error)) {
                return Outcome.BUSINESS;
            }
        }
        Outcome byHost = host.classify(error);
        // A call that a dependency shed is a refusal, and repeating it would add to the overload.
        return byHost != Outcome.REFUSED && namesAsFailure(error) ? Outcome.FAILURE : byHost;
    }

    boolean namesAsFailure(Throwable error) {
        return Causes.includeAny(error, failures);
    }
}
