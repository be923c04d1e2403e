package dev.resilience.core.spi;

import java.lang.ref.WeakReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The method or lambda that guards are applied to. Its methods are called once, when a guard is bound to it, and throw
 * {@link IllegalArgumentException} for a setting that cannot work there. The functions that they return run in each
 * call, and must be thread-safe.
 */
public interface CallSite {
    /** The name of the fallback that gives an empty result. */
    String EMPTY_FALLBACK = "<empty>";

    /** Identifies one object in the key of a stale value. It compares by identity, through a weak reference. */
    final class Identity {
        private final WeakReference<@Nullable Object> object;
        private final int hash;

        /** Creates the identity of this object. */
        public Identity(@Nullable Object object) {
            this.object = new WeakReference<>(object);
            this.hash = System.identityHashCode(object);
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public boolean equals(@Nullable Object other) {
            return other instanceof Identity same && hash == same.hash && object.get() == same.object.get();
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }

    /** Tells the stale value store how to handle result types that the core does not know, such as an HTTP response. */
    interface ResultWrappers {
        /** Treats no result as a wrapper. */
        ResultWrappers NONE = new ResultWrappers() {};

        /**
         * Returns a new wrapper around a copy of the content. An object that is not a wrapper is returned unchanged.
         *
         * @throws IllegalArgumentException if the object can be neither copied nor shared
         */
        default Object copyWrapper(Object result, Function<@Nullable Object, @Nullable Object> copyContent) {
            return result;
        }

        /** Whether the result must not be stored, and leaves the last good one in place, as a 503 response does. */
        default boolean isUnfitToKeep(Object result) {
            return false;
        }

        /** Whether the result represents a business error, as a 404 response does. */
        default boolean isRejection(Object result) {
            return false;
        }
    }

    /** Compiles an expression over the arguments into a function that returns a call's key. */
    Function<Call, @Nullable Object> key(String expression);

    /** Compiles an expression into a function that returns a call's number of permits. Null asks for the default. */
    ToIntFunction<Call> cost(@Nullable String expression);

    /**
     * Compiles the key of a stale value, which includes the site. A null expression asks for the default key. The
     * function returns null for a call whose result must not be stored.
     */
    Function<Call, @Nullable Object> staleKey(@Nullable String expression);

    /** Whether the code runs outside its caller's transaction, and so cannot affect it. */
    default boolean suspendsTransaction() {
        return false;
    }

    /**
     * Compiles the choice of a fallback for a failed call. The function returns null if no fallback fits.
     *
     * @param name the fallback's name, {@link #EMPTY_FALLBACK}, or null if the settings name none
     */
    Function<Call, @Nullable Work> fallback(@Nullable String name);

    /** Compiles an expression over {@code #result} into a test for a failed result. By default no result fails it. */
    default Predicate<@Nullable Object> failWhen(String expression) {
        return result -> false;
    }

    /** The wrapper types that this site's results may have. By default there are none. */
    default ResultWrappers resultWrappers() {
        return ResultWrappers.NONE;
    }

    /** Whether the code is known to return a future or a publisher. */
    default boolean isAsynchronous() {
        return false;
    }
}
