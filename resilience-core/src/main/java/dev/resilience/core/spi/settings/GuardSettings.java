package dev.resilience.core.spi.settings;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the settings of every kind of guard have in common. */
public interface GuardSettings {
    /** An AspectJ expression that applies the guard to beans that cannot be annotated. */
    @Nullable
    String pointcut();

    /** Whether only code uses this guard, so that start-up does not report its name as a misspelling. */
    boolean standalone();

    /** Exceptions that are business errors for the guarded method. */
    default List<Class<? extends Throwable>> ignore() {
        return List.of();
    }

    /** Exceptions that are failures for the guarded method, whatever else would make them business errors. */
    default List<Class<? extends Throwable>> failOn() {
        return List.of();
    }

    /** An expression over {@code #result} that is true for a result that is a failure, or null. */
    default @Nullable String failWhen() {
        return null;
    }

    /** The only failures to retry, or none for all. */
    default List<Class<? extends Throwable>> retryOn() {
        return List.of();
    }

    /** The key for which the guard keeps separate state, or null if all calls share one state. */
    default @Nullable Per per() {
        return null;
    }

    /** The name of the guarded method's fallback, or null if it has none. */
    default @Nullable String fallback() {
        return null;
    }
}
