package dev.resilience.core.spi;

import java.lang.ref.WeakReference;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The method or lambda that guards are applied to. It supplies what only it can, and rejects what cannot work on it. */
public interface CallSite {
    /** The name of the fallback that gives an empty result. */
    String EMPTY_FALLBACK = "<empty>";

    /** Stands for one object in the key of a stale value, and matches no other. It does not keep that object alive. */
    final class Identity {
        private final WeakReference<@Nullable Object> object;
        private final int hash;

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

    /** What stale values need to know of results in a type that the core does not know, such as an HTTP reply. */
    interface ResultWrappers {
        ResultWrappers NONE = new ResultWrappers() {};

        /**
         * A new wrapper around a copy of the content. An object that is no wrapper is returned as it is.
         *
         * @throws IllegalArgumentException if the object can be neither copied nor shared
         */
        default Object copyWrapper(Object result, Function<@Nullable Object, @Nullable Object> copyContent) {
            return result;
        }

        /** Whether the result may not stand in for later ones, and says nothing against the last good one, as with a 503. */
        default boolean isUnfitToKeep(Object result) {
            return false;
        }

        /** Whether the result stands for a business error, as a reply with the status 404 does. */
        default boolean isRejection(Object result) {
            return false;
        }
    }

    /** Compiles an expression over the arguments. */
    Function<Call, @Nullable Object> key(String expression);

    ToIntFunction<Call> cost(@Nullable String expression);

    /** Compiles what identifies a stale value, the site included. It gives null where none may be kept. */
    Function<Call, @Nullable Object> staleKey(@Nullable String expression);

    /** Whether the code runs apart from its caller's transaction, and so cannot touch it. */
    default boolean suspendsTransaction() {
        return false;
    }

    /** Compiles the choice of a fallback for a failed call. It gives null where none fits. */
    Function<Call, @Nullable Work> fallback(@Nullable String name);

    default ResultWrappers resultWrappers() {
        return ResultWrappers.NONE;
    }

    /** Whether the code is known to return a future or a publisher. */
    default boolean isAsynchronous() {
        return false;
    }
}
